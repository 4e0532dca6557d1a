package linearize

import "slices"

// choices are the operations that may come next at a node. They are found when it is first left.
type choices struct {
	open   []int // called before any other that is not yet placed returns
	called int   // how many operations of the window are open or placed
	read   int   // an open read that is legal, or -1
	progress
}

// progress is how far an order has come with the certain operations.
type progress struct {
	frontier int // the latest that is open or placed, or -1
	placed   int
}

func (p progress) beyond(q progress) bool {
	return p.frontier > q.frontier || p.frontier == q.frontier && p.placed > q.placed
}

// worthTrying refuses a step if every order that takes it has a counterpart that does not:
//   - A read that is legal now may as well go now.
//   - An operation in doubt that is overwritten at once may as well be left out.
//   - Of interchangeable operations, the one that returns first may as well go first.
func (s *searcher[S]) worthTrying(from *node[S], op int) bool {
	if from.read >= 0 {
		return op == from.read
	}
	this := &s.spans[op]
	if this.readOnly || this.blind && from.doubtful {
		return false
	}
	return this.kind == 0 || !slices.ContainsFunc(from.open, func(other int) bool {
		that := &s.spans[other]
		return that.kind == this.kind && (that.ret < this.ret || that.ret == this.ret && other < op)
	})
}

func (s *searcher[S]) findChoices(n *node[S]) {
	n.choices = choices{progress: progress{frontier: -1}}
	if n.parent != nil {
		if n.choices = n.parent.choices; !n.doubtful {
			n.placed++
		}
	}
	s.advance(n)
	n.read = -1
	if i := slices.IndexFunc(n.open, func(op int) bool { return s.isLegalRead(n.state, op) }); i >= 0 {
		n.read = n.open[i]
	}
	if n.beyond(s.furthest.progress) {
		s.furthest = n
	}
}

// advance replaces the parent's open operations with the node's own.
func (s *searcher[S]) advance(n *node[S]) {
	open, deadline := make([]int, 0, len(n.open)+1), int64(never)
	add := func(op int) { open, deadline = append(open, op), min(deadline, s.spans[op].ret) }
	for _, op := range n.open {
		if op != n.op {
			add(op)
		}
	}
	for ; n.called < len(s.ops) && s.spans[s.ops[n.called]].call <= deadline; n.called++ {
		op := s.ops[n.called]
		if add(op); !s.spans[op].inDoubt() {
			n.frontier = op
		}
	}
	n.open = open
}

func (s *searcher[S]) isLegalRead(state S, op int) bool {
	if !s.spans[op].readOnly || s.spans[op].inDoubt() {
		return false
	}
	_, ok := s.step(state, op)
	return ok
}
