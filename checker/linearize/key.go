package linearize

import (
	"cmp"
	"slices"

	"github.com/handoff-protocols/handoff/model/sequential"
)

// key is the part of a history that is on one key, and what is known about it.
type key[S comparable, I any, O comparable] struct {
	name   string
	model  *sequential.Model[S, I, O]
	ops    []*Operation[I, O] // those that may matter; decide sorts them by call
	failed []*Operation[I, O]

	decision
	register *register // if it is a register with a violation
	states   []S       // the state that each of the register's values stands for
}

// decision is the outcome for one key, with what supports it.
type decision struct {
	outcome  outcome
	order    []int // if it is legal: a linearization, or how one begins
	suspects []int // if it is an illegal register: operations whose evidence is illegal
	horizon  int   // if it is illegal by search: the operations before this one are enough
}

func (k *key[S, I, O]) add(op *Operation[I, O]) {
	k.outcome = undecided
	switch {
	case op.Outcome == Failed:
		k.failed = append(k.failed, op)
	case op.Outcome == Completed || !k.isRead(op):
		k.ops = append(k.ops, op)
	}
}

func (k *key[S, I, O]) isRead(op *Operation[I, O]) bool {
	return k.model.ReadOnly != nil && k.model.ReadOnly(op.Input)
}

// problem states the key in terms of the user's model.
func (k *key[S, I, O]) problem() *problem[S] {
	spans := make([]span, len(k.ops))
	for i, op := range k.ops {
		spans[i] = span{call: min(op.Call, never-1), ret: min(op.Return, never-1), readOnly: k.isRead(op)}
		if op.Outcome == InDoubt {
			spans[i].ret = never
		}
	}
	return &problem[S]{spans: spans, initial: k.model.Initial, growth: k.growth(), step: func(state S, i int) (S, bool) {
		op := k.ops[i]
		next, output := k.model.Apply(state, op.Input)
		return next, output == op.Output || op.Outcome == InDoubt
	}}
}

// decide tries the cheapest means first.
func (k *key[S, I, O]) decide(e *effort) {
	slices.SortStableFunc(k.ops, func(a, b *Operation[I, O]) int { return cmp.Compare(a.Call, b.Call) })
	p := k.problem()
	if order := k.byRevision(p); order != nil && p.verify(order) {
		k.decision = decision{outcome: legal, order: order}
	} else if r, states := k.asRegister(p.spans); r == nil {
		k.decision = p.byWindows(e, nil)
	} else if k.decision = r.decide(e); k.outcome == illegal {
		k.register, k.states = r, states
	}
	if k.outcome == legal && !p.verify(k.order) {
		k.outcome = inconsistent
	}
	k.order = slices.Clone(k.order[:min(len(k.order), mostShown)])
}

// byRevision returns the order that the store claims, if it claims one.
func (k *key[S, I, O]) byRevision(p *problem[S]) []int {
	if !slices.ContainsFunc(k.ops, func(op *Operation[I, O]) bool { return op.Revision != 0 }) {
		return nil
	}
	certain, doubts := p.partition()
	slices.SortFunc(certain, func(a, b int) int {
		return cmp.Or(
			cmp.Compare(k.ops[a].Revision, k.ops[b].Revision),
			falseFirst(p.spans[a].readOnly, p.spans[b].readOnly),
			cmp.Compare(a, b))
	})
	return p.fillGaps(certain, doubts)
}

// asRegister returns nil unless the model describes every operation as one on a register.
func (k *key[S, I, O]) asRegister(spans []span) (*register, []S) {
	if k.model.Access == nil {
		return nil, nil
	}
	values := newNumbering(k.model.Initial)
	accesses := make([]access, len(k.ops))
	for i, op := range k.ops {
		a, ok := k.access(op)
		if !ok {
			return nil, nil
		}
		accesses[i] = access{values.numberIf(a.Needs, a.Needed), values.numberIf(a.Leaves, a.Left)}
	}
	return newRegister(slices.Clone(spans), accesses, len(values.all)), values.all
}

func (k *key[S, I, O]) access(op *Operation[I, O]) (sequential.Access[S], bool) {
	if op.Outcome == InDoubt {
		return k.model.Access(op.Input, nil)
	}
	return k.model.Access(op.Input, &op.Output)
}

// numbering gives each distinct state a small number. The initial state is 0.
type numbering[S comparable] struct {
	all     []S
	numbers map[S]value
}

func newNumbering[S comparable](initial S) *numbering[S] {
	return &numbering[S]{all: []S{initial}, numbers: map[S]value{initial: initialValue}}
}

func (n *numbering[S]) numberIf(present bool, state S) value {
	if !present {
		return none
	}
	number, known := n.numbers[state]
	if !known {
		number = value(len(n.all))
		n.numbers[state], n.all = number, append(n.all, state)
	}
	return number
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
