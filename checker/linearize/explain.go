package linearize

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/model/sequential"
)

const (
	mostShown    = 40      // operations in a trace or on a timeline
	shrinkEffort = 1 << 26 // steps; an explanation that runs out of them is only longer
	listingSteps = 1 << 16 // for the results that were possible
)

// explanation is a violation, ready to be told.
type explanation struct {
	culprit  int    // the operation that cannot be ordered
	instead  string // what it could have done, as the end of a sentence
	because  string // further sentences
	shown    []int
	remarks  map[int]string
	timeline timeline
}

// explain reports on a key that is neither legal nor undecided.
func (k *key[S, I, O]) explain(ctx context.Context) checker.Result {
	if k.outcome == inconsistent {
		return verdict(checker.Error, "%sthe model contradicts itself: Apply must be pure, and Access and ReadOnly must agree with it", k.label())
	}
	e := &effort{ctx, shrinkEffort}
	var x explanation
	if k.register != nil && (k.horizon == 0 || k.register.refutes(e, k.suspects, thoroughSteps*int64(len(k.suspects)))) {
		x = k.explainRegister(e)
	} else {
		e.steps = unlimited
		x = k.explainPrefix(e)
	}
	result := k.tell(x)
	if e.spent() {
		result.Notes = append(result.Notes, "the violation is certain, but the search for its cause was cut short and may blame the wrong operation")
	}
	return result
}

// explainRegister shrinks the suspects, and blames the last of them to return.
func (k *key[S, I, O]) explainRegister(e *effort) explanation {
	r := k.register
	suspects := r.shrink(e, k.suspects)
	needing := slices.DeleteFunc(slices.Clone(suspects), func(op int) bool { return r.ops[op].needs == none })
	culprit := slices.MaxFunc(needing, r.byReturn)
	possible := r.couldHaveFound(e, culprit)
	ev := r.withContext(e, r.evidence(suspects), culprit, possible)
	x := explanation{culprit: culprit, instead: k.insteadFound(culprit, possible), because: k.whyImpossible(culprit)}
	x.remarks = k.addObservers(ev, culprit)
	x.shown = nearest(ev.ops(), culprit)
	x.timeline = k.timelineOf(ev, x.shown)
	return x
}

// withContext adds the last write before the culprit, and if they are few, a write of each value
// that it could have found. They are no part of the proof, so it leaves them out if they spoil it.
func (r *register) withContext(e *effort, ev evidence, culprit int, possible []value) evidence {
	x, fuller := r.lookup(), maps.Clone(ev)
	if writer, found := x.overwriter(culprit); found {
		r.addWrite(fuller, writer)
	}
	from, to := x.visible(culprit)
	for _, v := range possible {
		if writer, found := x.lastLeaving(v, to); found && r.spans[writer].ret >= from && len(possible) <= mostListed {
			r.addWrite(fuller, writer)
		}
	}
	if r.isIllegal(e, fuller, thoroughSteps*int64(len(fuller))) {
		return fuller
	}
	return ev
}

// addObservers adds whatever proves that an operation in doubt happened, and returns remarks on it.
func (k *key[S, I, O]) addObservers(ev evidence, culprit int) map[int]string {
	r, remarks := k.register, map[int]string{}
	for pending := ev.ops(); len(pending) > 0; pending = pending[1:] {
		observer, confirmed := r.observer[pending[0]]
		if !confirmed {
			continue
		}
		remarks[pending[0]] = fmt.Sprintf("it did happen: %s saw its value", k.mention(observer, culprit))
		if _, present := ev[observer]; !present {
			ev[observer], pending = r.ops[observer], append(pending, observer)
		}
	}
	return remarks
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

// whyImpossible says why the culprit cannot have found the value that it did.
func (k *key[S, I, O]) whyImpossible(culprit int) string {
	r, x := k.register, k.register.lookup()
	v := r.ops[culprit].needs
	if x.couldFind(culprit, v) {
		return "No order of the operations below fits both their times and their results, whatever the others did."
	}
	state := show(k.states[v])
	overwriter, _ := x.overwriter(culprit)
	because := fmt.Sprintf("Nothing that could have taken effect by then leaves %s.", state)
	if writer, found := x.lastLeaving(v, r.spans[culprit].ret); found {
		because = fmt.Sprintf("%s was last left by %s, and replaced by %s before this one began.",
			state, k.mention(writer, culprit), k.mention(overwriter, culprit))
	} else if v == initialValue {
		because = fmt.Sprintf("%s was the initial state, and was replaced by %s before this one began.", state, k.mention(overwriter, culprit))
	}
	return because + k.failedSource(culprit, k.states[v])
}

// failedSource mentions the last failed write that would have left the state in time.
func (k *key[S, I, O]) failedSource(culprit int, state S) string {
	from, to := k.register.lookup().visible(culprit)
	for _, op := range slices.Backward(k.failed) {
		if a, ok := k.model.Access(op.Input, nil); ok && a == (sequential.Access[S]{Leaves: true, Left: state}) && op.Call <= to && op.Return >= from {
			return fmt.Sprintf("\nIt could be explained by %s %s, but that is recorded as failed.", show(op.Input), where(op, k.ops[culprit].At.File))
		}
	}
	return ""
}

// explainPrefix cuts the history to its shortest illegal prefix. For a general model it is unsound
// to delete anything else, so it shows the end of the order that gets furthest.
func (k *key[S, I, O]) explainPrefix(e *effort) explanation {
	p := k.problem()
	culprit := p.firstImpossible(e, k.horizon)
	results, furthest := k.couldHaveReturned(e, p, culprit)
	x := explanation{culprit: culprit, instead: insteadReturned(results), remarks: map[int]string{}}
	const lead = 8
	before := furthest[:max(len(furthest)-lead, 0)]
	start := p.initial
	if len(before) > 0 {
		start = before[len(before)-1].state
		x.because = "In the order that gets furthest, the state before the operations below is " + show(start) + "."
	}
	earlier := opsOf(before)
	slices.Sort(earlier)
	x.shown = nearest(slices.DeleteFunc(p.prefix(p.spans[culprit].ret).ops, func(op int) bool {
		_, found := slices.BinarySearch(earlier, op)
		return found
	}), culprit)
	x.timeline = k.timeline(start, x.shown)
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
	slices.SortStableFunc(returning, p.byReturn)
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
// unless they are too many to list, and an order that gets furthest without it.
func (k *key[S, I, O]) couldHaveReturned(e *effort, p *problem[S], culprit int) ([]string, []move[S]) {
	op, outputs := k.ops[culprit], map[O]bool{}
	without := *p
	without.growth = p.growth.forgiving(culprit)
	without.step = func(state S, i int) (S, bool) {
		if i != culprit {
			return p.step(state, i)
		}
		_, output := k.model.Apply(state, op.Input)
		outputs[output] = true
		return state, false
	}
	window := p.prefix(p.spans[culprit].ret + 1)
	a := without.search(e, window, listingSteps+thoroughSteps*int64(len(window.ops)))
	if a.outcome == undecided {
		return nil, a.path
	}
	delete(outputs, op.Output)
	results := map[string]bool{}
	for output := range outputs {
		results[cmp.Or(k.result(op, output), "success")] = true
	}
	return slices.Sorted(maps.Keys(results)), a.path
}

// nearest keeps as many of the sorted operations as can be shown, around the culprit.
func nearest(ops []int, culprit int) []int {
	at, _ := slices.BinarySearch(ops, culprit)
	end := min(max(at+mostShown/4, mostShown), len(ops))
	return ops[max(end-mostShown, 0):end]
}
