package linearize

import (
	"slices"
)

// value numbers the states of a register.
type value int32

const (
	none         value = -1
	initialValue value = 0
)

// access is what an operation needs to find in a register and what it leaves. Either may be none.
type access struct{ needs, leaves value }

// register is a key whose operations are all reads, writes and compare-and-sets.
type register struct {
	problem[value]
	ops      []access
	writers  []int32     // how many operations may leave each value; the start leaves one too
	observer map[int]int // for each operation that was in doubt, one that proves that it happened
	index    *index      // built when first needed
}

// newRegister takes over the spans, and settles what it can of the operations in doubt.
func newRegister(spans []span, ops []access, values int) *register {
	r := &register{problem: registerProblem(spans, ops), ops: ops, writers: make([]int32, values), observer: map[int]int{}}
	r.dropUnobserved()
	r.writers[initialValue]++
	for op, a := range ops {
		s := &spans[op]
		s.readOnly, s.blind = a.leaves == none || a.leaves == a.needs, a.leaves != none && a.needs == none
		if a.leaves != none && !s.idle {
			r.writers[a.leaves]++
		}
	}
	r.confirmObserved()
	return r
}

func registerProblem(spans []span, ops []access) problem[value] {
	return problem[value]{spans: spans, initial: initialValue, step: func(v value, op int) (value, bool) { return ops[op].apply(v) }}
}

func (a access) apply(v value) (value, bool) {
	if a.needs != none && a.needs != v {
		return v, false
	}
	if a.leaves != none {
		return a.leaves, true
	}
	return v, true
}

// dropUnobserved idles each operation in doubt whose value nothing needs after its call.
// Any linearization that has it is also one without it.
func (r *register) dropUnobserved() {
	certain, doubts := r.partition()
	if len(doubts) == 0 {
		return
	}
	neededUntil := make(map[value]int64, len(doubts))
	leaving := make(map[value][]int, len(doubts))
	for _, op := range doubts {
		r.spans[op].idle = true
		if a := r.ops[op]; a.leaves != none && a.leaves != a.needs {
			leaving[a.leaves] = append(leaving[a.leaves], op)
		}
	}
	var changed []value
	need := func(v value, until int64) {
		if _, matters := leaving[v]; !matters {
			return
		}
		if before, needed := neededUntil[v]; !needed || before < until {
			neededUntil[v], changed = until, append(changed, v)
		}
	}
	for _, op := range slices.Backward(certain) {
		need(r.ops[op].needs, r.spans[op].ret)
	}
	for len(changed) > 0 {
		v := changed[0]
		changed = changed[1:]
		for _, op := range leaving[v] {
			if r.spans[op].call <= neededUntil[v] {
				r.spans[op].idle = false
				need(r.ops[op].needs, neededUntil[v])
			}
		}
	}
}

// confirmObserved finds each operation in doubt that alone can leave a value that a certain one
// needs. It did happen, and before that one returned.
func (r *register) confirmObserved() {
	certain, doubts := r.partition()
	only := map[value]int{}
	for _, op := range doubts {
		if v := r.ops[op].leaves; r.writers[v] == 1 {
			only[v] = op
		}
	}
	for queue := certain; len(queue) > 0 && len(only) > 0; queue = queue[1:] {
		observer := queue[0]
		op, ok := only[r.ops[observer].needs]
		if !ok {
			continue
		}
		if by := max(r.spans[observer].ret, r.spans[op].call); by < r.spans[op].ret {
			r.spans[op].ret, r.observer[op] = by, observer
			queue = append(queue, op)
		}
	}
}

// assignKinds tells the search which updates are interchangeable.
func (r *register) assignKinds() {
	kinds := map[access]int32{}
	for op, a := range r.ops {
		if s := &r.spans[op]; !s.readOnly {
			if kinds[a] == 0 {
				kinds[a] = int32(len(kinds) + 1)
			}
			s.kind = kinds[a]
		}
	}
}

func (r *register) decide(e *effort) decision {
	if d := r.withoutSearch(); d.outcome != undecided {
		return d
	}
	r.assignKinds()
	d := r.byWindows(e, r.refuteWindow)
	if d.outcome == illegal && d.suspects == nil {
		d.suspects = r.certainBetween(0, d.horizon)
	}
	return d
}

// withoutSearch decides a register with unique values, and finds plainly stale reads in any.
func (r *register) withoutSearch() decision {
	d := r.byZones()
	if d.outcome != legal {
		if op, found := r.firstStale(); found {
			return decision{outcome: illegal, suspects: []int{op}}
		}
	}
	return d
}

// refuteWindow is a refuter. It first forgives every need that an operation in doubt could meet,
// since searching through many of those rarely ends.
func (r *register) refuteWindow(e *effort, from, to int) []int {
	all := r.certainBetween(from, to)
	unforgiven := slices.DeleteFunc(slices.Clone(all), func(op int) bool {
		return r.ops[op].needs != none && len(r.lookup().doubtsLeaving(r.ops[op].needs, r.spans[op].ret)) > 0
	})
	steps := thoroughSteps * int64(len(all)+1)
	if r.refutes(e, unforgiven, steps) {
		return unforgiven
	}
	if len(unforgiven) < len(all) && r.refutes(e, all, steps) {
		return all
	}
	return nil
}

func (r *register) certainBetween(from, to int) []int {
	ops := []int{}
	for op := from; op < to; op++ {
		if !r.spans[op].inDoubt() {
			ops = append(ops, op)
		}
	}
	return ops
}
