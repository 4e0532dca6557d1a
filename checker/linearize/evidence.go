package linearize

import (
	"maps"
	"slices"
)

// evidence is a part of a register's history that is legal whenever the whole is, so that refuting
// it refutes the whole. It gives each operation the access that it has there.
//
// It holds some chosen operations, and every write that they could have observed. Those writes
// come without their own needs. Any linearization of the whole, cut down to the evidence, still
// has each chosen operation after the write that it observed, with no other write between.
type evidence map[int]access

func (r *register) evidence(chosen []int) evidence {
	ev := evidence{}
	for _, op := range chosen {
		ev[op] = r.ops[op]
	}
	for _, op := range chosen {
		r.addSources(ev, op, r.ops[op].needs)
	}
	return ev
}

// addSources adds the writes that could have left v for op. If there are none, it adds the reason:
// the last write of v, and what overwrote it.
func (r *register) addSources(ev evidence, op int, v value) {
	if v == none {
		return
	}
	x := r.lookup()
	from, to := x.visible(op)
	for wanted, i := []value{v}, 0; i < len(wanted); i++ {
		for _, writer := range x.leaving(wanted[i], from, to) {
			a := r.ops[writer]
			if !r.spans[writer].inDoubt() {
				r.addWrite(ev, writer)
			} else if ev[writer] = a; a.needs != none && !slices.Contains(wanted, a.needs) {
				wanted = append(wanted, a.needs) // being optional, it can keep its need
			}
		}
	}
	if x.couldFind(op, v) {
		return
	}
	if writer, found := x.overwriter(op); found {
		r.addWrite(ev, writer)
	}
	if writer, found := x.lastLeaving(v, to); found {
		r.addWrite(ev, writer)
	}
}

func (r *register) addWrite(ev evidence, writer int) {
	if _, present := ev[writer]; !present {
		ev[writer] = access{none, r.ops[writer].leaves}
	}
}

func (ev evidence) ops() []int { return slices.Sorted(maps.Keys(ev)) }

// refutes reports whether the evidence of the chosen operations is shown illegal within the steps.
func (r *register) refutes(e *effort, chosen []int, steps int64) bool {
	return r.isIllegal(e, r.evidence(chosen), steps)
}

func (r *register) isIllegal(e *effort, ev evidence, steps int64) bool {
	var spans []span
	var ops []access
	values := newNumbering(initialValue)
	for _, op := range ev.ops() {
		a := ev[op]
		spans = append(spans, span{call: r.spans[op].call, ret: r.spans[op].ret})
		ops = append(ops, access{values.numberIf(a.needs != none, a.needs), values.numberIf(a.leaves != none, a.leaves)})
	}
	part := newRegister(spans, ops, len(values.all))
	e.steps -= 16 * int64(len(ops)) // about what the work so far is worth
	if d := part.withoutSearch(); d.outcome != undecided {
		return d.outcome == illegal
	}
	part.assignKinds()
	return part.search(e, part.prefix(never), steps).outcome == illegal
}
