package explore

import (
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/model"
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
	names     *model.Renamer[S] // nil unless the search is reduced
	twin      S
	want, got []uint64
}

func newAuditor[S any](s *search[S]) auditor[S] {
	a := auditor[S]{stepper: newStepper(s.machine), rules: &s.rules}
	if s.reduced {
		a.names = s.machine.Renamer()
	}
	return a
}

func (w *worker[S]) audit(state *S, firstOfChunk bool) {
	var finding string
	if firstOfChunk || w.current < auditedStates {
		finding = w.auditor.flaky(state, 1)
	}
	if w.renamer != nil && finding == "" {
		_, seen := w.search.tree.level(w.search.tree.depth())
		finding = w.auditor.asymmetry(state, min(max(extraRenamings/uint64(seen), 1), mostRenamings))
	}
	if finding != "" {
		w.search.sighting.Store(&sighting{state: w.current, finding: finding})
	}
}

// flaky says what gives another result when it is run again on a state, if anything does.
func (a *auditor[S]) flaky(state *S, repeats int) string {
	a.expand(state)
	a.want = a.digest(a.want, state, nil)
	for range repeats {
		a.expand(state)
		if a.got = a.digest(a.got, state, nil); a.culprit() != "" {
			return fmt.Sprintf("the spec is not deterministic: %s gave two results after the last step below", a.culprit())
		}
	}
	return ""
}

// asymmetry says what behaves differently when the identifiers in a state are exchanged, if anything does.
func (a *auditor[S]) asymmetry(state *S, renamings uint64) string {
	others, first := a.names.Renamings()-1, a.fingerprint(state)
	for i := range min(renamings, others) {
		// A stride that is a large prime visits every renaming once.
		a.names.Choose(1 + (first%others+i*1_000_000_007)%others)
		a.twin = *a.names.Rename(state)
		a.compare(&a.want, state, a.names)
		if a.compare(&a.got, &a.twin, nil); a.culprit() != "" {
			return fmt.Sprintf("the spec is not symmetric in %v: after the last step below, %s behaves differently if they are exchanged.\n"+
				"An array that they index needs an index tag, and none of them may also stand for \"nobody\".", a.names, a.culprit())
		}
	}
	return ""
}

func (a *auditor[S]) compare(digest *[]uint64, state *S, names *model.Renamer[S]) {
	a.expand(state)
	*digest = a.digest(*digest, state, names)
}

// digest sums up an expanded state: one number for each move, one for each rule and one for Done.
// The successors are renamed first, if there is a renamer.
func (a *auditor[S]) digest(sums []uint64, state *S, names *model.Renamer[S]) []uint64 {
	moves, rules := len(a.machine.Moves), a.machine.Rules
	sums = slices.Grow(sums[:0], moves+len(rules)+1)[:moves+len(rules)+1]
	clear(sums)
	for i, way := range a.out.Ways() {
		next, fp := &a.out.States()[i], a.prints[i]
		if fp != 0 && names != nil {
			fp = a.fingerprint(names.Rename(next))
		}
		sums[way.Move] += fp + 1
		for _, rule := range a.rules.everyStep {
			if fp != 0 && !rule.Across(state, next) {
				sums[moves+rule.number] += fp
			}
		}
	}
	for _, breach := range a.out.Breaches() {
		sums[a.out.Ways()[breach.Successor].Move]++
	}
	for i := range rules {
		if rules[i].Holds != nil && rules[i].Kind != model.RefinesRule && rules[i].Holds(state) {
			sums[moves+i]++
		}
	}
	if a.isDone(state) {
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
