package linearize

import "slices"

// choices are the operations that may come next at a node. They are found when it is first left.
type choices struct {
	open   []int // called before any other that is not yet placed returns
	called int   // how many operations of the window are open or placed
	read   int   // an open read that is legal, or -1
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
	var before choices
	if n.parent != nil {
		before = n.parent.choices
	}
	c := choices{open: make([]int, 0, len(before.open)+1), called: before.called, read: -1}
	deadline := int64(never)
	add := func(op int) { c.open, deadline = append(c.open, op), min(deadline, s.spans[op].ret) }
	for _, op := range before.open {
		if op != n.op {
			add(op)
		}
	}
	for ; c.called < len(s.ops) && s.spans[s.ops[c.called]].call <= deadline; c.called++ {
		op := s.ops[c.called]
		if add(op); op > s.frontier && !s.spans[op].inDoubt() {
			s.frontier, s.furthest = op, n
		}
	}
	for _, op := range c.open {
		if s.spans[op].readOnly && !s.spans[op].inDoubt() {
			if _, ok := s.step(n.state, op); ok {
				c.read = op
				break
			}
		}
	}
	n.choices = c
}
