package explore

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/handoff-protocols/handoff/checker"
)

// The search assumes that a spec is deterministic, and as symmetric as it says. The audit tests
// both as it goes, by expanding a state again, or under other names, and comparing what comes out.

const (
	// auditedStates is how many of the first states are expanded again. Later, one in each chunk is.
	auditedStates = 2048
	// Every state of a reduced search is tried under one renaming, and the first ones under up to
	// mostRenamings, so that each level has about extraRenamings more at most.
	mostRenamings  = 23
	extraRenamings = 2048
)

// sighting is where a worker first met trouble.
type sighting struct {
	state   uint32
	failure string // the panic, if there was one
	// finding is what an audit found. The search is then void, whatever else it has met.
	finding string
}

type auditor[S any] struct {
	stepper[S]
	rules     *rulebook[S]
	twin      S        // the state being audited, renamed
	want, got []uint64 // digests
}

// audit compares the successors of a state, which are in the batch from start on, with those that
// it has when it is expanded again, if asked, and with those of its twins.
func (w *worker[S]) audit(state *S, start int, again bool) {
	a, finding := &w.auditor, ""
	if again {
		a.want = w.digest(a.want, state, w.prints[start:], a.rules)
		finding = a.flaky(state, 1)
	}
	if w.renamer != nil && finding == "" {
		finding = w.asymmetry(state, start)
	}
	if finding != "" {
		w.search.sighting.Store(&sighting{state: w.current, finding: finding})
	}
}

// flaky says what gives another result when it is run again on a state, if anything does.
func (a *auditor[S]) flaky(state *S, repeats int) string {
	for range repeats {
		if culprit := a.compare(state); culprit != "" {
			return fmt.Sprintf("the spec is not deterministic: %s gave two results after the last step below", culprit)
		}
	}
	return ""
}

// makeTwin gives the current state the nth renaming that it is to be tried under.
func (w *worker[S]) makeTwin(state *S, nth uint64) {
	others := w.renamer.Renamings() - 1
	renaming, _ := bits.Mul64(uint64(w.current)*0x9e3779b97f4a7c15, others)
	if nth > 0 {
		renaming = (renaming + nth*1_000_000_007) % others // a stride that is a large prime repeats none
	}
	w.renamer.Choose(1 + renaming)
	w.renamer.Rename(&w.auditor.twin, state)
}

// asymmetry says what behaves differently when the identifiers in a state are exchanged, if anything
// does. The first twin has been made.
func (w *worker[S]) asymmetry(state *S, start int) string {
	a := &w.auditor
	_, seen := w.search.tree.level(w.search.tree.depth())
	for nth := range min(uint64(max(extraRenamings/seen, 1)), mostRenamings, w.renamer.Renamings()-1) {
		if nth > 0 {
			w.makeTwin(state, nth)
		}
		if w.exact == nil && w.isMirrored(state, start) {
			continue
		}
		a.want = w.digest(a.want, state, w.prints[start:], a.rules)
		if culprit := a.compare(&a.twin); culprit != "" {
			return fmt.Sprintf("the spec is not symmetric in %v: after the last step below, %s behaves differently if they are exchanged.\n"+
				"An array that they index needs an index tag, and none of them may also stand for \"nobody\".", a.renamer, culprit)
		}
	}
	return ""
}

// isMirrored reports whether the steps out of the twin are just those out of the state, renamed. That
// is quicker to see than that they lead to the same families, which is all that symmetry asks.
func (w *worker[S]) isMirrored(state *S, start int) bool {
	a := &w.auditor
	a.want = w.digest(a.want, state, w.renamer.RenamedMarks(state, w.out.States()[start:]), a.rules)
	a.reset()
	a.add(&a.twin)
	a.prints = a.renamer.AppendMarks(a.prints, &a.twin, a.out.States())
	a.sumUp(&a.twin)
	return slices.Equal(a.got, a.want)
}

func (a *auditor[S]) compare(state *S) (culprit string) {
	a.expand(state)
	a.sumUp(state)
	return a.culprit()
}

// sumUp makes the digest to compare. It tries the always rules too, which the original is known to keep.
func (a *auditor[S]) sumUp(state *S) {
	a.got = a.digest(a.got, state, a.prints, a.rules)
	for _, rule := range a.rules.always {
		if !rule.Holds(state) {
			a.got[len(a.machine.Moves)+rule.number]++
		}
	}
}

// digest sums up the state that was last expanded, given a number for each of its steps that is zero
// if the step changes nothing. It has one sum for each move, one for each rule and one for Done.
func (x *stepper[S]) digest(sums []uint64, state *S, prints []uint64, book *rulebook[S]) []uint64 {
	moves, rules, ways, start := len(x.machine.Moves), x.machine.Rules, x.out.Ways(), x.out.Len()-len(prints)
	sums = slices.Grow(sums[:0], moves+len(rules)+1)[:moves+len(rules)+1]
	clear(sums)
	for i, way := range ways[start:] {
		sums[way.Move] += prints[i] + 1
	}
	for _, rule := range book.everyStep {
		for i, fp := range prints {
			if fp != 0 && !rule.Across(state, &x.out.States()[start+i]) {
				sums[moves+rule.number]++
			}
		}
	}
	for _, breach := range x.out.Breaches() {
		if breach.Successor >= start {
			sums[ways[breach.Successor].Move]++
		}
	}
	for _, rule := range book.sometimes {
		if rule.Holds(state) {
			sums[moves+rule.number]++
		}
	}
	if x.isDone(state) {
		sums[len(sums)-1]++
	}
	return sums
}

// culprit names the first thing on which the two digests differ.
func (a *auditor[S]) culprit() string {
	moves, rules := a.machine.Moves, a.machine.Rules
	for i := range a.want {
		switch {
		case a.want[i] == a.got[i]:
		case i < len(moves):
			return "the action " + moves[i].Name
		case i < len(moves)+len(rules):
			return fmt.Sprintf("the rule %q", rules[i-len(moves)].Name)
		default:
			return "Done"
		}
	}
	return ""
}

// retrace explains a sighting that is not a plain violation, with the path by which it was reached.
func (s *search[S]) retrace(seen *sighting) (result checker.Result) {
	w, a := newWalk(newStepper(s.machine)), &s.workers[0].auditor
	reason := seen.finding
	if reason == "" {
		reason = "the spec is not deterministic: what went wrong after the last step below did not happen again\n" + seen.failure
	}
	defer func() {
		_ = recover() // a spec that is not deterministic may lead anywhere
		result = checker.Result{Verdict: checker.Error, Reason: reason, Trace: w.steps}
	}()
	for path := s.tree.path(seen.state); ; path = path[1:] {
		a.expand(&w.state)
		a.want = a.digest(a.want, &w.state, a.prints, a.rules)
		if finding := a.flaky(&w.state, 64); finding != "" {
			reason = finding
			return result
		}
		if len(path) == 0 {
			return result
		}
		w.expand(&w.state)
		w.take(path[0])
	}
}
