package explore

import (
	"fmt"
	"slices"
)

// worker expands chunks of a level. It collects a batch of successors before it looks any up.
type worker[S any] struct {
	stepper[S]
	search *search[S]

	current uint32   // the number of the state being expanded
	parents []parent // whose successors are in the batch
	slots   slots    // of the table, as last seen
	fresh   []int    // the positions in the batch of new states
	found   []S
	links   []link     // one for each state in found
	next    []chunk[S] // the worker's part of the level being found
	spare   [][]S      // a few blocks that are still in its cache
	fetched []S        // from the shelf
	edges   edgeRecorder
	auditor auditor[S]

	met         []bool // for each rule, whether the situation that it names was met
	refusals    refusals
	transitions int64
	_           [128]byte // keeps the next worker off these cache lines
}

// parent is a state whose successors end at some position in the batch.
type parent struct {
	number uint32
	end    int
}

const batchSuccessors = 256

func newWorker[S any](s *search[S]) *worker[S] {
	w := &worker[S]{
		stepper: s.newStepper(),
		search:  s,
		edges:   edgeRecorder{graph: s.graph},
		auditor: auditor[S]{stepper: s.newStepper(), rules: &s.rules},
		met:     isolated[bool](len(s.machine.Rules)),
	}
	if s.options.Coverage {
		w.refusals = make(refusals, len(s.machine.Moves))
		w.out.OnRefusal = func(guard string) { w.refusals.count(w.out.Move, guard) }
	}
	return w
}

// start makes the initial state the first level.
func (w *worker[S]) start() {
	init := w.machine.Clone(&w.machine.Init)
	w.search.table.insertAll([]uint64{w.fingerprint(&init)}, nil)
	w.keep(&init, link{})
}

func (w *worker[S]) expandChunk(c *chunk[S]) {
	defer func() {
		if cause := recover(); cause != nil { // it happens again, with a name, when the level is diagnosed
			w.sight(w.current, fmt.Sprint(cause))
		}
	}()
	states := w.fetch(c)
	for i := range states {
		w.current = c.first + uint32(i)
		start := w.out.Len()
		if w.renamer != nil {
			w.makeTwin(&states[i], 0) // early, so that its bytes have been stored when it is read
		}
		w.expandState(&states[i], start)
		if again := i == 0 || w.current < auditedStates; again || w.renamer != nil {
			w.audit(&states[i], start, again)
		}
		if w.out.Len() >= batchSuccessors || i == len(states)-1 {
			w.flush()
		}
	}
	switch w.edges.endBlock(c.first); {
	case c.states == nil:
	case len(w.spare) < 8:
		w.spare = append(w.spare, c.states[:0])
	default:
		w.search.shelf.recycle(c.states)
	}
}

func (w *worker[S]) fetch(c *chunk[S]) []S {
	if c.states != nil {
		return c.states
	}
	w.fetched = slices.Grow(w.fetched[:0], chunkStates)[:c.count]
	if !w.search.shelf.get(c.at, w.fetched) {
		return nil
	}
	w.search.shelf.discard(c.at)
	return w.fetched
}

// expandState adds the successors of a state to the batch, which ends at start, and checks the steps to them.
func (w *worker[S]) expandState(state *S, start int) {
	rules := &w.search.rules
	w.add(state)
	changes := w.identify(state)
	w.slots.prefetch(w.prints[start:])
	w.parents, w.transitions = append(w.parents, parent{w.current, w.out.Len()}), w.transitions+int64(changes)

	if rules.meetIn(state, w.met); w.search.graph != nil {
		w.recordEdges(state, start)
	}
	if len(w.out.Breaches()) > 0 || changes == 0 && !w.isDone(state) ||
		len(rules.everyStep)+len(rules.someStep) > 0 && !w.checkSteps(state, start) {
		w.sight(w.current, "")
	}
}

func (w *worker[S]) checkSteps(from *S, start int) bool {
	rules, states := &w.search.rules, w.out.States()
	for i := start; i < len(states); i++ {
		if w.prints[i] != 0 {
			if rules.brokenAcross(from, &states[i]) != "" {
				return false
			}
			rules.meetAcross(from, &states[i], w.met)
		}
	}
	return true
}

func (w *worker[S]) recordEdges(from *S, start int) {
	for i, fp := range w.prints[start:] {
		if key, fair := w.fairClass(from, start+i); fair {
			w.edges.addEdge(fp, w.edges.classOf(key, w.machine.Moves[key.move].Fairness))
		} else if fp != 0 {
			w.edges.addEdge(fp, unfair)
		}
	}
	w.edges.endState(w.fingerprint(from), w.search.rules.obligationsIn(from, w.met))
}

// flush looks the batch up, and adds its new states to the next level if they keep the rules.
func (w *worker[S]) flush() {
	w.fresh, w.slots = w.search.table.insertAll(w.prints, w.fresh[:0])
	states, parents, start := w.out.States(), w.parents, 0
	for _, i := range w.fresh {
		for i >= parents[0].end {
			start, parents = parents[0].end, parents[1:]
		}
		if w.search.rules.brokenIn(&states[i]) != "" {
			w.sight(parents[0].number, "")
			break
		}
		w.keep(&states[i], link{parents[0].number, uint32(i - start)})
	}
	w.parents = w.parents[:0]
	w.reset()
}

func (w *worker[S]) keep(state *S, from link) {
	w.found, w.links = append(w.found, *state), append(w.links, from)
	if len(w.links) == chunkStates {
		w.handOver()
	}
}

// handOver adds the states found so far to the next level.
func (w *worker[S]) handOver() {
	if len(w.links) == 0 {
		return
	}
	c := chunk[S]{first: w.search.number(w.links), count: uint32(len(w.links)), states: w.found}
	if last := len(w.spare) - 1; last >= 0 {
		w.found, w.spare = w.spare[last], w.spare[:last]
	} else if w.found = w.search.shelf.allocate(); w.found == nil {
		w.found, c.states, c.at = c.states[:0], nil, w.search.shelf.put(c.states)
	}
	w.next, w.links = append(w.next, c), w.links[:0]
}

// sight ends the search, for trouble in a state or with a step from it.
func (w *worker[S]) sight(state uint32, failure string) {
	w.search.sighting.CompareAndSwap(nil, &sighting{state: state, failure: failure})
}
