package linearize

import (
	"maps"
	"slices"
	"sort"
)

// shrink cuts the suspects to the first that return and still refute. Then it drops any that it
// can, in ever smaller runs.
func (r *register) shrink(e *effort, suspects []int) []int {
	refutes := func(ops []int) bool { return !e.spent() && r.refutes(e, ops, thoroughSteps*int64(len(ops))) }
	suspects = slices.Compact(slices.Sorted(slices.Values(suspects)))
	slices.SortStableFunc(suspects, r.byReturn)
	suspects = suspects[:sort.Search(len(suspects), func(n int) bool { return refutes(suspects[:n]) })]
	for run := len(suspects) / 2; run > 0; {
		before := len(suspects)
		for start := 0; start < len(suspects) && !e.spent(); {
			if fewer := slices.Concat(suspects[:start], suspects[min(start+run, len(suspects)):]); refutes(fewer) {
				suspects = fewer
			} else {
				start += run
			}
		}
		if run > 1 || len(suspects) == before {
			run /= 2
		}
	}
	return suspects
}

// couldHaveFound returns every value that the culprit could have found instead, given what had
// returned before it did. It may keep some that only a longer search would rule out.
func (r *register) couldHaveFound(e *effort, culprit int) []value {
	const nearby, mostTested = 64, 128
	known := r.evidence(slices.DeleteFunc(r.certainBetween(max(culprit-nearby, 0), min(culprit+nearby, len(r.ops))), func(op int) bool {
		return op == culprit || r.byReturn(op, culprit) > 0
	}))
	if r.isIllegal(e, known, quickSteps*int64(len(known))) { // another violation would rule out everything
		clear(known)
	}
	tested := 0
	return slices.DeleteFunc(r.visibleValues(culprit), func(v value) bool {
		if tested++; tested > mostTested || e.spent() {
			return false
		}
		ev := maps.Clone(known)
		r.addSources(ev, culprit, v)
		ev[culprit] = access{v, r.ops[culprit].leaves}
		return r.isIllegal(e, ev, quickSteps*int64(len(ev)))
	})
}

// visibleValues returns the other values that are left where op could observe them, latest first.
func (r *register) visibleValues(op int) []value {
	from, to := r.lookup().visible(op)
	var values []value
	seen := map[value]bool{none: true, r.ops[op].needs: true}
	for writer, s := range slices.Backward(r.spans) {
		if v := r.ops[writer].leaves; writer != op && s.call <= to && s.ret >= from && !seen[v] {
			values, seen[v] = append(values, v), true
		}
	}
	if from == beginning && !seen[initialValue] {
		values = append(values, initialValue)
	}
	return values
}
