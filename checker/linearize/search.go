package linearize

import (
	"context"
	"hash/maphash"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

const unlimited = math.MaxInt64

// effort is how many more steps of the model all searches together may take.
type effort struct {
	ctx   context.Context
	steps int64
}

func (e *effort) spent() bool { return e.steps <= 0 || e.ctx.Err() != nil }

// window is a question for Porcupine: from the start state, can the operations be ordered up to
// the cut? Those that return at or after the cut, or are in doubt, may be left out.
type window[S comparable] struct {
	start S
	ops   []int // in order
	cut   int64
}

// attempt is Porcupine's answer.
type attempt[S comparable] struct {
	outcome  outcome
	path     []move[S] // the order found, or else one that got furthest
	progress           // of that path
}

// move is an operation with the state that it leaves.
type move[S comparable] struct {
	op    int
	state S
}

// node is the state that Porcupine sees. Only its state and doubtful take part in equality.
type node[S comparable] struct {
	move[S]
	doubtful bool // an operation in doubt led here
	closed   bool // the search goes no further from here, for now
	parent   *node[S]
	choices
}

func (n *node[S]) path() []move[S] {
	var path []move[S]
	for ; n.parent != nil; n = n.parent {
		path = append(path, n.move)
	}
	slices.Reverse(path)
	return path
}

type searcher[S comparable] struct {
	*problem[S]
	window[S]
	ctx      context.Context
	steps    int64    // that are left
	past     *node[S] // stands for every state after the cut, once that is reached
	furthest *node[S]
	slice    *slice[S] // nil if Porcupine sees the whole window
}

// search asks Porcupine about a window, and gives up after the given number of steps.
func (p *problem[S]) search(e *effort, w window[S], steps int64) attempt[S] {
	root := &node[S]{move: move[S]{state: w.start}}
	steps = min(steps, e.steps)
	s := &searcher[S]{problem: p, window: w, ctx: e.ctx, steps: steps, furthest: root}
	if len(w.ops) <= widest {
		s.ask(root, w.ops)
	} else {
		s.sweep(root)
	}
	e.steps -= steps - s.steps
	a := attempt[S]{outcome: illegal, path: s.furthest.path(), progress: s.furthest.progress}
	if s.past != nil {
		a.outcome = legal
	} else if s.stopped() { // the refusals were forced
		a.outcome = undecided
	}
	return a
}

func (s *searcher[S]) stopped() bool { return s.steps <= 0 || s.ctx.Err() != nil }

var stateSeed = maphash.MakeSeed()

// ask runs Porcupine from a node. It succeeds just when it reaches the cut, which take notes.
func (s *searcher[S]) ask(start *node[S], ops []int) {
	porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return start },
		Step: func(state, input, _ any) (bool, any) {
			next := s.take(state.(*node[S]), input.(*int))
			return next != nil, next
		},
		Equal: func(a, b any) bool {
			m, n := a.(*node[S]), b.(*node[S])
			return m.state == n.state && m.doubtful == n.doubtful
		},
		Hash: func(state any) uint64 { return maphash.Comparable(stateSeed, state.(*node[S]).state) },
	}, s.operations(ops))
}

// operations gives Porcupine pointers to the indices. The cut is an operation too, with a nil one.
func (s *searcher[S]) operations(ops []int) []porcupine.Operation {
	operations := make([]porcupine.Operation, len(ops), len(ops)+1)
	for i, op := range ops {
		operations[i] = porcupine.Operation{Input: &ops[i], Call: s.spans[op].call, Return: s.spans[op].ret}
	}
	return append(operations, porcupine.Operation{Input: (*int)(nil), Call: s.cut, Return: s.cut})
}

// take returns the node after an operation, or nil to refuse it. Past the cut, anything goes.
func (s *searcher[S]) take(from *node[S], op *int) *node[S] {
	if s.past != nil {
		return s.past
	}
	if from.open == nil {
		s.findChoices(from)
		from.closed = s.doomed(from) || s.slice != nil && !s.slice.admit(from)
	}
	switch {
	case from.closed || s.stopped():
		return nil
	case op == nil:
		s.furthest, s.past = from, new(node[S])
		return s.past
	}
	if s.steps--; !s.worthTrying(from, *op) {
		return nil
	}
	state, ok := s.step(from.state, *op)
	doubtful := s.spans[*op].inDoubt()
	if !ok || doubtful && state == from.state {
		return nil
	}
	return &node[S]{move: move[S]{*op, state}, doubtful: doubtful, parent: from}
}

// prefix is the window from the very start to the cut, with everything that is in doubt.
// If it is illegal, so is the whole.
func (p *problem[S]) prefix(cut int64) window[S] {
	w := window[S]{start: p.initial, cut: cut}
	for op, s := range p.spans {
		if s.call > cut {
			break
		}
		if !s.idle {
			w.ops = append(w.ops, op)
		}
	}
	return w
}

// cutAt returns the time up to which the operations before the horizon are all that can be ordered.
func (p *problem[S]) cutAt(horizon int) int64 {
	if horizon == len(p.spans) {
		return never
	}
	return p.spans[horizon].call
}
