package explore

import (
	"fmt"
	"math/bits"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/model"
)

// Allowed is the rule that a saved trace breaks if the spec has no such step, as after a repair.
const Allowed = "every step is one that the spec allows"

// follower takes the steps of a saved trace, and judges that one run.
type follower[S any] struct {
	*walk[S]
	rules *rulebook[S]
	met   []bool
	open  uint32 // the leads-to rules whose premise has been met, and whose goal not since

	// The rest is about the states of the loop.
	entry   uint64 // the fingerprint of the first
	states  int
	reached uint32           // the rules whose goal one of them meets
	enabled map[classKey]int // in how many of them
	taken   map[classKey]bool
}

func (s *search[S]) follow(trace []checker.Step) checker.Result {
	f := &follower[S]{
		walk: newWalk(s.newStepper()), rules: &s.rules, met: make([]bool, len(s.machine.Rules)),
		enabled: map[classKey]int{}, taken: map[classKey]bool{},
	}
	for _, step := range trace {
		if result, ends := f.takeSaved(step); ends {
			return result
		}
	}
	if found := f.diagnose(&f.state, f.rules, f.met); found.kind == deadlocked || found.kind == panicked {
		result, _ := f.conclude(f.rules)
		return result
	}
	if f.visit(f.states == 0); f.entry != f.fingerprint(&f.state) {
		return checker.Result{Verdict: checker.Error, Reason: "the loop does not end where it starts", Trace: f.steps}
	}
	if never := f.open &^ f.reached; never != 0 && f.isFair() {
		return livenessViolation(f.rules.leadsTo[bits.TrailingZeros32(never)].Name, f.steps)
	}
	return checker.Result{Verdict: checker.OK, Trace: f.steps}
}

func (f *follower[S]) takeSaved(step checker.Step) (result checker.Result, ends bool) {
	if f.diagnose(&f.state, f.rules, f.met).kind == panicked {
		return f.conclude(f.rules)
	}
	if f.states > 0 && !step.Loop {
		return checker.Result{Verdict: checker.Error, Reason: step.At + ": a step follows the loop", Trace: f.steps}, true
	}
	f.visit(step.Loop)
	choices := f.lookalikes(step)
	if step.Choice < 0 || step.Choice >= len(choices) {
		reason := fmt.Sprintf("%s: the spec does not allow %s after the steps before it", step.At, step.Action)
		return checker.Result{Verdict: checker.Violation, Rule: Allowed, Reason: reason, Trace: append(f.steps, step)}, true
	}
	nth := choices[step.Choice]
	found := f.judgeStep(&f.state, nth, f.rules)
	if class, fair := f.fairClass(&f.state, nth); fair && step.Loop {
		f.taken[class] = true
	}
	f.take(nth)
	last := &f.steps[len(f.steps)-1]
	last.At, last.Loop = step.At, step.Loop
	return checker.Result{Verdict: checker.Violation, Rule: found.rule, Reason: found.reason, Trace: f.steps}, found.kind == broken
}

// visit notes what the liveness rules make of the present state, which has been expanded.
func (f *follower[S]) visit(inLoop bool) {
	o := f.rules.obligationsIn(&f.state, f.met)
	if f.open = (f.open | o.raised) &^ o.discharged; !inLoop {
		return
	}
	if f.states++; f.states == 1 {
		f.entry = f.fingerprint(&f.state)
	}
	f.reached |= o.discharged
	here := map[classKey]bool{}
	for nth := range f.prints {
		if class, fair := f.fairClass(&f.state, nth); fair && !here[class] {
			here[class] = true
			f.enabled[class]++
		}
	}
}

func (f *follower[S]) isFair() bool {
	for class, states := range f.enabled {
		if !f.taken[class] && (states == f.states || f.machine.Moves[class.move].Fairness == model.Strong) {
			return false
		}
	}
	return true
}
