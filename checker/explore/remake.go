package explore

// remaker makes states again from the tree. Neighbours share most of their ancestors, so it keeps
// the latest state of each depth.
type remaker[S any] struct {
	stepper[S]
	tree     *tree
	latest   []remade[S]
	expanded uint32 // whose successors the stepper holds, plus one
}

type remade[S any] struct {
	linkReader
	number uint32
	state  S
}

func (r *remaker[S]) state(depth int, number uint32) *S {
	if r.latest == nil {
		r.latest = make([]remade[S], r.tree.depth()+1)
		r.latest[0].state = r.machine.Clone(&r.machine.Init)
	}
	if latest := &r.latest[depth]; latest.number != number {
		from := latest.link(r.tree, number)
		if r.expanded != from.parent+1 {
			parent := r.state(depth-1, from.parent)
			r.out.Reset()
			r.add(parent)
			r.expanded = from.parent + 1
		}
		latest.number, latest.state = number, r.out.States()[from.nth]
	}
	return &r.latest[depth].state
}
