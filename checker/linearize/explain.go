package linearize

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/handoff-protocols/handoff/checker"
)

const (
	mostShown    = 40      // operations in a trace or on a timeline
	shrinkEffort = 1 << 26 // steps; an explanation that runs out of them is only longer
)

// explanation is a violation, ready to be told.
type explanation struct {
	culprit  int      // the operation that cannot be ordered
	instead  string   // what it could have done, as the end of a sentence
	because  []string // further sentences
	shown    []int
	remarks  map[int]string
	timeline Timeline
}

// explain reports on a key that is neither legal nor undecided.
func (k *key[S, I, O]) explain(ctx context.Context) Report {
	if k.outcome == inconsistent {
		return verdict(checker.Error, "%sthe model contradicts itself: Apply must be pure, and Access and ReadOnly must agree with it", k.label())
	}
	if k.register != nil {
		return k.tell(k.explainRegister(&effort{ctx, shrinkEffort}))
	}
	return k.tell(k.explainPrefix(&effort{ctx, unlimited}))
}

// explainRegister shrinks the suspects, and blames the last of them to return.
func (k *key[S, I, O]) explainRegister(e *effort) explanation {
	r := k.register
	suspects := r.shrink(e, k.suspects)
	needing := slices.DeleteFunc(slices.Clone(suspects), func(op int) bool { return r.ops[op].needs == none })
	culprit := slices.MaxFunc(needing, func(a, b int) int { return cmp.Compare(r.spans[a].ret, r.spans[b].ret) })
	possible := r.couldHaveFound(e, culprit)
	ev := r.evidence(suspects)
	x := explanation{culprit: culprit, instead: k.insteadFound(culprit, possible), remarks: map[int]string{}}
	if r.lookup().couldFind(culprit, r.ops[culprit].needs) {
		x.because = []string{"No order of the operations below agrees with both their times and their results, and no other write could change that."}
	} else {
		x.because = k.whyStale(culprit)
		r.addRivals(ev, culprit, possible)
	}
	for _, op := range ev.ops() {
		for observer, ok := r.observer[op]; ok && x.remarks[op] == ""; observer, ok = r.observer[op] {
			x.remarks[op] = fmt.Sprintf("yet it happened, since %s saw its value", k.mention(observer))
			if _, present := ev[observer]; !present {
				ev[observer] = r.ops[observer]
			}
			op = observer
		}
	}
	x.shown = nearest(ev.ops(), culprit)
	part := &problem[value]{spans: r.spans, initial: initialValue, step: func(v value, op int) (value, bool) { return ev[op].apply(v) }}
	x.timeline = newTimeline(part, k.captions(x.shown), func(v value) string { return show(k.states[v]) })
	return x
}

// addRivals adds a write of each of the first values that a stale operation could have found.
func (r *register) addRivals(ev evidence, stale int, possible []value) {
	from, to := r.lookup().visible(stale)
	for _, v := range possible[:min(len(possible), mostListed)] {
		if writers := r.lookup().leaving(v, from, to); len(writers) > 0 {
			r.addWrite(ev, slices.Max(writers))
		}
	}
}

func (k *key[S, I, O]) insteadFound(culprit int, possible []value) string {
	op := k.ops[culprit]
	texts := make([]string, len(possible))
	for i, v := range possible {
		if texts[i] = show(k.states[v]); k.isRead(op) {
			_, output := k.model.Apply(k.states[v], op.Input)
			texts[i] = k.result(op, output)
		}
	}
	if k.isRead(op) {
		return insteadReturned(texts)
	}
	needed := ", so the state was " + show(k.states[k.register.ops[culprit].needs])
	if len(texts) == 0 {
		return needed + ", which is impossible"
	}
	return needed + ", but it could only have been " + either(texts)
}

func insteadReturned(results []string) string {
	if len(results) == 0 {
		return ", which is impossible"
	}
	return ", but it could only have returned " + either(results)
}

// whyStale says why nothing could have left the value that an operation found.
func (k *key[S, I, O]) whyStale(stale int) []string {
	r, x := k.register, k.register.lookup()
	v := r.ops[stale].needs
	state := show(k.states[v])
	overwriter, _ := x.overwriter(stale)
	var because string
	if writer, found := x.lastLeaving(v, r.spans[stale].ret); found {
		because = fmt.Sprintf("The last operation to leave %s was %s. It was over before %s began, and that one was over before this one began.",
			state, k.mention(writer), k.mention(overwriter))
	} else if v == initialValue {
		because = fmt.Sprintf("The state was %s at the start, but %s was over before this one began, and nothing put %s back.", state, k.mention(overwriter), state)
	} else {
		because = fmt.Sprintf("Nothing that could have taken effect by then leaves %s.", state)
	}
	return append([]string{because}, k.failedSource(stale, k.states[v])...)
}

// failedSource mentions the last failed operation that would have left the state in time.
func (k *key[S, I, O]) failedSource(stale int, state S) []string {
	from, to := k.register.lookup().visible(stale)
	for _, op := range slices.Backward(k.failed) {
		if a, ok := k.model.Access(op.Input, nil); ok && a.Leaves && a.Left == state && op.Call <= to && max(op.Call, op.Return) >= from {
			return []string{fmt.Sprintf("The operation %s %s would have, but it is recorded as failed.", show(op.Input), where(op))}
		}
	}
	return nil
}

// explainPrefix cuts the history to its shortest illegal prefix. For a general model it is unsound
// to delete anything else, so it shows the end of the order that gets furthest.
func (k *key[S, I, O]) explainPrefix(e *effort) explanation {
	p := k.problem()
	culprit := p.firstImpossible(e, k.horizon)
	results, furthest := k.couldHaveReturned(e, p, culprit)
	x := explanation{culprit: culprit, instead: insteadReturned(results), remarks: map[int]string{}}
	if e.spent() {
		x.instead = ", and no order of the operations up to there allows that"
	}
	const lead = 8
	before := furthest[:max(len(furthest)-lead, 0)]
	part := *p
	if len(before) > 0 {
		part.initial = before[len(before)-1].state
		x.because = []string{fmt.Sprintf("In the order that gets furthest, the operations below follow %d others, which leave the state %s.", len(before), show(part.initial))}
	}
	earlier := opsOf(before)
	slices.Sort(earlier)
	x.shown = nearest(slices.DeleteFunc(p.prefix(p.spans[culprit].ret).ops, func(op int) bool {
		_, found := slices.BinarySearch(earlier, op)
		return found
	}), culprit)
	x.timeline = newTimeline(&part, k.captions(x.shown), show[S])
	return x
}

// firstImpossible returns the operation whose return ends the shortest illegal prefix, given that
// the operations before the horizon are illegal.
func (p *problem[S]) firstImpossible(e *effort, horizon int) int {
	cut := p.cutAt(horizon)
	reached := int64(beginning)
	if frontier := p.search(e, p.prefix(cut), unlimited).frontier; frontier >= 0 {
		reached = p.spans[frontier].call
	}
	returning := slices.DeleteFunc(p.prefix(cut).ops, func(op int) bool { return p.spans[op].ret < reached || p.spans[op].ret >= cut })
	slices.SortStableFunc(returning, func(a, b int) int { return cmp.Compare(p.spans[a].ret, p.spans[b].ret) })
	var stuck attempt[S]
	first := sort.Search(len(returning), func(i int) bool {
		a := p.search(e, p.prefix(p.spans[returning[i]].ret+1), unlimited)
		if a.outcome == illegal {
			stuck = a
		}
		return a.outcome == illegal
	})
	tied := returning[min(first, len(returning)-1):] // several may return at that same time
	placed := opsOf(stuck.path)
	for _, op := range tied {
		if p.spans[op].ret == p.spans[tied[0]].ret && !slices.Contains(placed, op) {
			return op
		}
	}
	return tied[0]
}

// couldHaveReturned returns the culprit's other results in every state that it could have met,
// and an order that gets furthest without it.
func (k *key[S, I, O]) couldHaveReturned(e *effort, p *problem[S], culprit int) ([]string, []move[S]) {
	op, outputs := k.ops[culprit], map[O]bool{}
	without := *p
	without.step = func(state S, i int) (S, bool) {
		if i != culprit {
			return p.step(state, i)
		}
		_, output := k.model.Apply(state, op.Input)
		outputs[output] = true
		return state, false
	}
	furthest := without.search(e, p.prefix(p.spans[culprit].ret+1), unlimited).path
	delete(outputs, op.Output)
	results := map[string]bool{}
	for output := range outputs {
		results[cmp.Or(k.result(op, output), "success")] = true
	}
	return slices.Sorted(maps.Keys(results)), furthest
}

// nearest keeps as many of the sorted operations as can be shown, around the culprit.
func nearest(ops []int, culprit int) []int {
	at, _ := slices.BinarySearch(ops, culprit)
	end := min(max(at+mostShown/4, mostShown), len(ops))
	return ops[max(end-mostShown, 0):end]
}
