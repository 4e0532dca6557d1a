package linearize

import (
	"slices"

	"github.com/handoff-protocols/handoff/model/sequential"
)

// growth lets the search look ahead on a key whose updates mostly extend its state, as appends do.
// Without it, every order of concurrent appends is tried before the read that shows the true one.
type growth[S comparable] struct {
	precedes func(state, later S) bool
	ops      []growthOp[S]
}

// growthOp is what an operation needs, and what it may leave other than an extension.
type growthOp[S comparable] struct {
	sequential.Access[S]
	opaque bool // it may leave anything
}

// lookahead is how many operations that have yet to be called are searched for one with a need.
const lookahead = 256

// growth returns nil unless the model says that some of the updates extend the state.
func (k *key[S, I, O]) growth() *growth[S] {
	if k.model.Extends == nil || k.model.Precedes == nil || k.model.Access == nil ||
		!slices.ContainsFunc(k.ops, func(op *Operation[I, O]) bool { return k.model.Extends(op.Input) }) {
		return nil
	}
	g := &growth[S]{precedes: k.model.Precedes, ops: make([]growthOp[S], len(k.ops))}
	for i, op := range k.ops {
		if access, described := k.access(op); described {
			g.ops[i].Access = access
		} else {
			g.ops[i].opaque = !k.model.Extends(op.Input) && !k.isRead(op)
		}
	}
	return g
}

// forgiving returns a copy in which an operation needs nothing.
func (g *growth[S]) forgiving(op int) *growth[S] {
	if g == nil {
		return nil
	}
	forgiven := &growth[S]{g.precedes, slices.Clone(g.ops)}
	forgiven.ops[op].Needs = false
	return forgiven
}

// doomed reports whether an operation that must be placed can no longer find what it needs. It looks
// at those that are open, and at the first that is not.
func (s *searcher[S]) doomed(n *node[S]) bool {
	if s.growth == nil {
		return false
	}
	bound := func(op int) bool { return s.growth.ops[op].Needs && s.spans[op].ret < s.cut }
	if slices.ContainsFunc(n.open, func(op int) bool { return bound(op) && s.outOfReach(n, op) }) {
		return true
	}
	upcoming := s.ops[n.called:min(n.called+lookahead, len(s.ops))]
	first := slices.IndexFunc(upcoming, bound)
	return first >= 0 && s.outOfReach(n, upcoming[first])
}

// outOfReach reports whether neither the node's state, nor any that could replace it in time, can
// be extended to what an operation needs.
func (s *searcher[S]) outOfReach(n *node[S], op int) bool {
	g, needed := s.growth, s.growth.ops[op].Needed
	rescues := func(other int) bool {
		o := &g.ops[other]
		return o.opaque || o.Leaves && g.precedes(o.Left, needed)
	}
	if g.precedes(n.state, needed) || slices.ContainsFunc(n.open, rescues) {
		return false
	}
	for _, other := range s.ops[n.called:] {
		if s.spans[other].call > s.spans[op].ret {
			break
		} else if rescues(other) {
			return false
		}
	}
	return true
}
