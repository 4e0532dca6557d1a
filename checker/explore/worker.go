package explore

import "github.com/handoff-protocols/handoff/model"

// worker expands chunks of a level. It collects a batch of successors before it looks any up.
type worker[S any] struct {
	stepper[S]
	search *search[S]

	parents []parent[S] // whose successors are in the batch
	fresh   []int       // the positions in the batch of new states
	found   *chunk[S]
	links   []link // one for each state in found
	edges   edgeRecorder

	met         []bool // for each rule, whether the situation that it names was met
	transitions int64
	_           [128]byte // keeps the next worker off these cache lines
}

// parent is a state whose successors end at some position in the batch.
type parent[S any] struct {
	state  *S
	number uint32
	end    int
}

const batchSuccessors = 256

func newWorker[S any](s *search[S]) *worker[S] {
	return &worker[S]{
		stepper: newStepper(s.machine),
		search:  s,
		found:   &chunk[S]{},
		edges:   edgeRecorder{graph: s.graph},
		met:     isolated[bool](len(s.machine.Rules)),
	}
}

// start makes the initial state the first level.
func (w *worker[S]) start() {
	init := w.machine.Clone(&w.machine.Init)
	w.search.table.insertAll([]uint64{w.fingerprint(&init)}, nil)
	w.keep(&init, link{})
}

func (w *worker[S]) expandChunk(c *chunk[S]) {
	defer func() {
		if recover() != nil { // it happens again, with a name and a path, when the level is diagnosed
			w.search.troubled.Store(true)
		}
	}()
	for i := range c.states {
		w.add(&c.states[i])
		w.parents = append(w.parents, parent[S]{&c.states[i], c.first + uint32(i), w.out.Len()})
		if w.out.Len() >= batchSuccessors || i == len(c.states)-1 {
			w.flush()
		}
	}
	w.edges.endBlock(c.first)
	w.search.recycle(c)
}

// flush checks the batch and keeps its new states.
func (w *worker[S]) flush() {
	w.fingerprintAll()
	sound, start := len(w.out.Breaches()) == 0, 0
	for _, p := range w.parents {
		sound = w.checkSteps(p, start) && sound
		start = p.end
	}
	w.fresh = w.search.table.insertAll(w.prints, w.fresh[:0])
	if !w.keepFresh() || !sound {
		w.search.troubled.Store(true)
	}
	w.parents = w.parents[:0]
	w.out.Reset()
}

// checkSteps reports whether the steps from one parent keep the rules. It zeroes the fingerprint of
// each step that changes nothing.
func (w *worker[S]) checkSteps(p parent[S], start int) bool {
	rules := &w.search.rules
	own, prints := w.fingerprint(p.state), w.prints[start:p.end]
	changes := 0
	for i, fp := range prints {
		var keep uint64
		if fp != own {
			keep = 1
		}
		prints[i] = fp * keep
		changes += int(keep)
	}
	w.transitions += int64(changes)
	rules.meetIn(p.state, w.met)
	if w.search.graph != nil {
		w.recordEdges(p, own, start)
	}
	if changes == 0 {
		return w.machine.Done != nil && w.machine.Done(p.state)
	}
	if len(rules.everyStep)+len(rules.someStep) == 0 {
		return true
	}
	for i, fp := range prints {
		if next := &w.out.States()[start+i]; fp != 0 {
			if rules.brokenAcross(p.state, next) != "" {
				return false
			}
			rules.meetAcross(p.state, next, w.met)
		}
	}
	return true
}

func (w *worker[S]) recordEdges(p parent[S], own uint64, start int) {
	for i, way := range w.out.Ways()[start:p.end] {
		if fp := w.prints[start+i]; fp != 0 {
			move, class := &w.machine.Moves[way.Move], unfair
			if move.Fairness != model.Unfair {
				class = w.edges.classOf(classKey{move.Identity(p.state, int(way.Index)), uint64(way.Move)}, move.Fairness)
			}
			w.edges.addEdge(fp, class)
		}
	}
	w.edges.endState(own, w.search.rules.obligationsIn(p.state, w.met))
}

// keepFresh adds the batch's new states to the next level, and reports whether they keep the rules.
func (w *worker[S]) keepFresh() bool {
	states, parents, start := w.out.States(), w.parents, 0
	for _, i := range w.fresh {
		for i >= parents[0].end {
			start, parents = parents[0].end, parents[1:]
		}
		if w.search.rules.brokenIn(&states[i]) != "" {
			return false
		}
		w.keep(&states[i], link{parents[0].number, uint32(i - start)})
	}
	return true
}

func (w *worker[S]) keep(state *S, from link) {
	w.found.states = append(w.found.states, *state)
	w.links = append(w.links, from)
	if len(w.links) == chunkStates {
		w.handOver()
	}
}

// handOver adds the states found so far to the next level.
func (w *worker[S]) handOver() {
	if len(w.links) > 0 {
		w.found = w.search.exchange(w.found, w.links)
		w.links = w.links[:0]
	}
}
