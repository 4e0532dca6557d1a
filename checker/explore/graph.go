package explore

import (
	"math"
	"slices"
	"sync"

	"github.com/handoff-protocols/handoff/model"
)

// graph holds every step that changes a state, for the liveness rules. The search records targets
// as fingerprints, and link turns them into state numbers when it is over.
type graph struct {
	mu       sync.Mutex
	blocks   []*block
	classes  map[classKey]class
	fairness []model.Fairness // for each class

	places []place // for each state, once linked
}

// class is a set of steps that fairness treats as one: an action with one value of its parameter.
type class uint16

const (
	unfair     class = 0
	maxClasses       = math.MaxUint16
)

type classKey struct{ identity, move uint64 }

// block holds the steps from one chunk of states.
type block struct {
	first  uint32
	prints []uint64 // for each state
	places []place  // for each state

	targetPrints []uint64 // for each step, until linked
	targets      []uint32 // for each step, once linked
	classes      []class  // for each step
}

// place says where a state's steps are, and what the liveness rules make of it.
type place struct {
	block, start, end uint32
	obligations
}

func newGraph() *graph {
	return &graph{classes: map[classKey]class{}, fairness: []model.Fairness{unfair: model.Unfair}}
}

// steps returns the target and the class of each step from a state.
func (g *graph) steps(state uint32) ([]uint32, []class) {
	p := &g.places[state]
	b := g.blocks[p.block]
	return b.targets[p.start:p.end], b.classes[p.start:p.end]
}

func (g *graph) classOf(key classKey, fairness model.Fairness) class {
	g.mu.Lock()
	defer g.mu.Unlock()
	found, known := g.classes[key]
	if !known && !g.overflowed() {
		found = class(len(g.fairness))
		g.classes[key] = found
		g.fairness = append(g.fairness, fairness)
	}
	return found
}

func (g *graph) overflowed() bool { return len(g.fairness) > maxClasses }

// link numbers the targets of all steps. It fails if that would pass the memory limit.
func (g *graph) link(t *table, states uint32, workers int) bool {
	if !t.reserve(4*uint64(len(t.prints)) + 20*uint64(states)) {
		return false
	}
	numbers := make([]uint32, len(t.prints))
	useHugePages(numbers)
	g.places = make([]place, states)
	inRanges(workers, len(g.blocks), 1, func(_, index, _ int) bool {
		b := g.blocks[index]
		for i, fp := range b.prints {
			numbers[t.slotOf(fp)] = b.first + uint32(i)
			b.places[i].block = uint32(index)
		}
		copy(g.places[b.first:], b.places)
		b.prints, b.places = nil, nil
		return true
	})
	inRanges(workers, len(g.blocks), 1, func(_, index, _ int) bool {
		b := g.blocks[index]
		b.targets = make([]uint32, len(b.targetPrints))
		t.replaceBySlots(b.targetPrints)
		for i, slot := range b.targetPrints {
			b.targets[i] = numbers[slot]
		}
		b.targetPrints = nil
		return true
	})
	return true
}

// edgeRecorder is one worker's way into the graph.
type edgeRecorder struct {
	graph   *graph
	draft   block
	start   uint32 // where the steps of the current state begin
	classes map[classKey]class
}

func (r *edgeRecorder) classOf(key classKey, fairness model.Fairness) class {
	found, known := r.classes[key]
	if !known {
		if r.classes == nil {
			r.classes = map[classKey]class{}
		}
		found = r.graph.classOf(key, fairness)
		r.classes[key] = found
	}
	return found
}

func (r *edgeRecorder) addEdge(target uint64, c class) {
	r.draft.targetPrints = append(r.draft.targetPrints, target)
	r.draft.classes = append(r.draft.classes, c)
}

func (r *edgeRecorder) endState(fp uint64, o obligations) {
	end := uint32(len(r.draft.classes))
	r.draft.prints = append(r.draft.prints, fp)
	r.draft.places = append(r.draft.places, place{start: r.start, end: end, obligations: o})
	r.start = end
}

func (r *edgeRecorder) endBlock(first uint32) {
	if r.graph == nil {
		return
	}
	d := &r.draft
	done := &block{
		first: first, prints: slices.Clone(d.prints), places: slices.Clone(d.places),
		targetPrints: slices.Clone(d.targetPrints), classes: slices.Clone(d.classes),
	}
	*d, r.start = block{prints: d.prints[:0], places: d.places[:0], targetPrints: d.targetPrints[:0], classes: d.classes[:0]}, 0
	r.graph.mu.Lock()
	defer r.graph.mu.Unlock()
	r.graph.blocks = append(r.graph.blocks, done)
}
