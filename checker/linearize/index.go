package linearize

import (
	"slices"
	"sort"
)

// index finds the writes that an operation on a register could have observed.
type index struct {
	spans           []span
	certain, doubts groups // the operations that leave each value, by call
	lastReturning   groups // for each place in certain, whichever up to there returns last
	byReturn        []int  // all certain operations that leave a value
	lastCalled      []int  // for each place in byReturn, whichever up to there is called last
}

func (r *register) lookup() *index {
	if r.index == nil {
		r.index = newIndex(r)
	}
	return r.index
}

func newIndex(r *register) *index {
	x := &index{spans: r.spans}
	var doubts []int
	for op, a := range r.ops {
		switch {
		case a.leaves == none || a.leaves == a.needs: // it changes nothing
		case r.spans[op].inDoubt():
			doubts = append(doubts, op)
		default:
			x.byReturn = append(x.byReturn, op)
		}
	}
	left := func(op int) value { return r.ops[op].leaves }
	x.certain, x.doubts = groupBy(x.byReturn, len(r.writers), left), groupBy(doubts, len(r.writers), left)
	x.lastReturning = groups{slices.Clone(x.certain.ops), x.certain.starts}
	for v := range value(len(r.writers)) {
		runningMax(x.lastReturning.of(v), func(op int) int64 { return r.spans[op].ret })
	}
	slices.SortFunc(x.byReturn, r.byReturn)
	x.lastCalled = slices.Clone(x.byReturn)
	runningMax(x.lastCalled, func(op int) int64 { return r.spans[op].call })
	return x
}

func runningMax(ops []int, measure func(op int) int64) {
	for i := 1; i < len(ops); i++ {
		if measure(ops[i-1]) > measure(ops[i]) {
			ops[i] = ops[i-1]
		}
	}
}

// overwriter returns the last write to begin among those that ended before op began. Whatever
// ended before it began, op cannot have observed.
func (x *index) overwriter(op int) (writer int, found bool) {
	ended := sort.Search(len(x.byReturn), func(i int) bool { return x.spans[x.byReturn[i]].ret >= x.spans[op].call })
	if ended == 0 {
		return 0, false
	}
	return x.lastCalled[ended-1], true
}

// visible returns the interval that a write must overlap for op to observe it.
func (x *index) visible(op int) (from, to int64) {
	if writer, found := x.overwriter(op); found {
		return x.spans[writer].call, x.spans[op].ret
	}
	return beginning, x.spans[op].ret
}

func (x *index) calledBy(ops []int, time int64) int {
	return sort.Search(len(ops), func(i int) bool { return x.spans[ops[i]].call > time })
}

// lastLeaving returns the certain write of v that returns last, among those called by the time.
func (x *index) lastLeaving(v value, time int64) (writer int, found bool) {
	called := x.calledBy(x.certain.of(v), time)
	if called == 0 {
		return 0, false
	}
	return x.lastReturning.of(v)[called-1], true
}

func (x *index) doubtsLeaving(v value, time int64) []int {
	doubts := x.doubts.of(v)
	return doubts[:x.calledBy(doubts, time)]
}

// leaving returns the writes of v that overlap the interval.
func (x *index) leaving(v value, from, to int64) []int {
	writers := slices.Clone(x.doubtsLeaving(v, to))
	certain, last := x.certain.of(v), x.lastReturning.of(v)
	for i := x.calledBy(certain, to) - 1; i >= 0 && x.spans[last[i]].ret >= from; i-- {
		if x.spans[certain[i]].ret >= from {
			writers = append(writers, certain[i])
		}
	}
	return writers
}

// couldFind reports whether anything could have left v for op.
func (x *index) couldFind(op int, v value) bool {
	from, to := x.visible(op)
	if writer, found := x.lastLeaving(v, to); found && x.spans[writer].ret >= from {
		return true
	}
	return v == initialValue && from == beginning || len(x.doubtsLeaving(v, to)) > 0
}

// firstStale returns the first operation to return whose need nothing could have met.
func (r *register) firstStale() (stale int, found bool) {
	x := r.lookup()
	for op, s := range r.spans {
		if found && s.call > r.spans[stale].ret {
			break
		}
		if v := r.ops[op].needs; v != none && !s.inDoubt() && !x.couldFind(op, v) && (!found || s.ret < r.spans[stale].ret) {
			stale, found = op, true
		}
	}
	return stale, found
}
