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
	ops   []int
	cut   int64
}

// attempt is Porcupine's answer.
type attempt[S comparable] struct {
	outcome  outcome
	path     []move[S] // the order found, or else one that got furthest
	frontier int       // the latest certain operation that any order got as far as trying
}

// move is an operation with the state that it leaves.
type move[S comparable] struct {
	op    int
	state S
}

// node is the state that Porcupine sees. It keeps the way there, which takes no part in equality.
type node[S comparable] struct {
	move[S]
	parent    *node[S]
	lastDoubt *node[S] // the latest node on the way that an operation in doubt led to
	exhausted bool     // a read was legal here
}

func (n *node[S]) followsDoubt() bool { return n.lastDoubt == n }

func (n *node[S]) took(doubt int) bool {
	for at := n.lastDoubt; at != nil; at = at.parent.lastDoubt {
		if at.op == doubt {
			return true
		}
	}
	return false
}

func (n *node[S]) path() []move[S] {
	var path []move[S]
	for ; n.parent != nil; n = n.parent {
		path = append(path, n.move)
	}
	slices.Reverse(path)
	return path
}

// candidate is the input that Porcupine sees. The cut is an operation too, with a nil candidate.
type candidate struct {
	op   int
	twin int // the previous operation in doubt of the same kind, or -1
}

type searcher[S comparable] struct {
	*problem[S]
	ctx      context.Context
	steps    int64 // that are left
	past     *node[S]
	furthest *node[S]
	frontier int
}

var stateSeed = maphash.MakeSeed()

// search asks Porcupine about a window, and gives up after the given number of steps.
func (p *problem[S]) search(e *effort, w window[S], steps int64) attempt[S] {
	root := &node[S]{move: move[S]{state: w.start}}
	steps = min(steps, e.steps)
	s := &searcher[S]{problem: p, ctx: e.ctx, steps: steps, furthest: root, frontier: -1}
	found := porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return root },
		Step: func(state, input, _ any) (bool, any) {
			next := s.take(state.(*node[S]), input.(*candidate))
			return next != nil, next
		},
		Equal: func(a, b any) bool {
			m, n := a.(*node[S]), b.(*node[S])
			return m.state == n.state && m.followsDoubt() == n.followsDoubt()
		},
		Hash: func(state any) uint64 { return maphash.Comparable(stateSeed, state.(*node[S]).state) },
	}, p.operations(w))
	e.steps -= steps - s.steps
	a := attempt[S]{outcome: illegal, path: s.furthest.path(), frontier: s.frontier}
	if found {
		a.outcome = legal
	} else if s.steps <= 0 || e.ctx.Err() != nil { // the refusals were forced
		a.outcome = undecided
	}
	return a
}

func (p *problem[S]) operations(w window[S]) []porcupine.Operation {
	candidates := make([]candidate, len(w.ops))
	operations := make([]porcupine.Operation, len(w.ops), len(w.ops)+1)
	latest := map[int32]int{}
	for i, op := range w.ops {
		s := p.spans[op]
		candidates[i] = candidate{op: op, twin: -1}
		if s.kind > 0 {
			if twin, ok := latest[s.kind]; ok && twin < op {
				candidates[i].twin = twin
			}
			latest[s.kind] = op
		}
		operations[i] = porcupine.Operation{Input: &candidates[i], Call: s.call, Return: s.ret}
	}
	return append(operations, porcupine.Operation{Input: (*candidate)(nil), Call: w.cut, Return: w.cut})
}

// take returns the node after an operation, or nil to refuse it. Past the cut, anything goes.
func (s *searcher[S]) take(from *node[S], c *candidate) *node[S] {
	switch {
	case s.past != nil:
		return s.past
	case c == nil:
		s.furthest, s.past = from, new(node[S])
		return s.past
	case s.steps <= 0 || s.ctx.Err() != nil:
		return nil
	}
	s.steps--
	span := &s.spans[c.op]
	if c.op > s.frontier && !span.inDoubt() {
		s.frontier, s.furthest = c.op, from
	}
	if redundant(from, span, c) {
		return nil
	}
	state, ok := s.step(from.state, c.op)
	if !ok || span.inDoubt() && state == from.state {
		return nil
	}
	from.exhausted = span.readOnly
	next := &node[S]{move: move[S]{c.op, state}, parent: from, lastDoubt: from.lastDoubt}
	if span.inDoubt() {
		next.lastDoubt = next
	}
	return next
}

// redundant reports whether every order that takes this step has a counterpart that does not:
//   - A read that is legal now may as well go now. If that led nowhere, nothing else will.
//   - An operation in doubt that is overwritten at once may as well be left out.
//   - Interchangeable operations in doubt may as well go in the order of their calls.
func redundant[S comparable](from *node[S], s *span, c *candidate) bool {
	return from.exhausted || s.blind && from.followsDoubt() || c.twin >= 0 && !from.took(c.twin)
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
