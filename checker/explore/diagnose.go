package explore

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/handoff-protocols/handoff/checker"
)

// trouble is what is wrong in a state or with a step from it.
type trouble struct {
	kind   troubleKind
	nth    int // the successor that breaks a rule
	rule   string
	reason string
}

// troubleKind is ordered by which is reported first when one level has several. A deadlock is one
// step nearer than a broken rule, and a violation outranks an error.
type troubleKind uint8

const (
	deadlocked troubleKind = iota
	broken
	panicked
	untroubled
)

// diagnose expands one state and looks at it slowly and carefully, as the search did in haste.
func (x *stepper[S]) diagnose(state *S, rules *rulebook[S], met []bool) (found trouble) {
	expanded := false
	defer func() {
		if cause := recover(); cause != nil {
			culprit := "a rule"
			if !expanded {
				culprit = "the action " + x.machine.Moves[x.out.Move].Name
			}
			found = trouble{kind: panicked, reason: fmt.Sprintf("%s failed after the last step below: %v", culprit, cause)}
		}
	}()
	changes := x.expand(state)
	expanded = true

	rules.meetIn(state, met)
	owed := rules.obligationsIn(state, met).raised
	for nth, fp := range x.prints {
		if found := x.judgeStep(state, nth, rules); found.kind == broken {
			return found
		}
		if fp != 0 {
			rules.meetAcross(state, &x.out.States()[nth], met)
		}
	}
	switch {
	case changes > 0 || x.isDone(state):
		return trouble{kind: untroubled}
	case owed != 0: // the promise that is broken says more than the deadlock
		return trouble{kind: deadlocked, rule: rules.leadsTo[bits.TrailingZeros32(owed)].Name, reason: "no step changes the last state, which is short of the goal"}
	default:
		return trouble{kind: deadlocked, rule: Deadlock, reason: "no step changes the last state, and the protocol is not done there"}
	}
}

// judgeStep checks the step to one successor of a state that has been expanded.
func (x *stepper[S]) judgeStep(state *S, nth int, rules *rulebook[S]) trouble {
	for _, breach := range x.out.Breaches() {
		if breach.Successor == nth {
			return trouble{broken, nth, breach.Rule, breach.Reason}
		}
	}
	if next := &x.out.States()[nth]; x.prints[nth] != 0 {
		if rule := cmp.Or(rules.brokenIn(next), rules.brokenAcross(state, next)); rule != "" {
			return trouble{kind: broken, nth: nth, rule: rule}
		}
	}
	return trouble{kind: untroubled}
}

func (x *stepper[S]) isDone(state *S) bool { return x.machine.Done != nil && x.machine.Done(state) }

// judgeInit checks the one state that no step leads to.
func (s *search[S]) judgeInit() (result checker.Result, bad bool) {
	defer func() {
		if cause := recover(); cause != nil {
			result, bad = checker.Result{Verdict: checker.Error, Reason: fmt.Sprint("a rule failed in the initial state: ", cause)}, true
		}
	}()
	init := s.machine.Clone(&s.machine.Init)
	rule := firstBroken(s.rules.initially, &init)
	if rule == "" {
		return checker.Result{}, false
	}
	return checker.Result{Verdict: checker.Violation, Rule: rule, Trace: newWalk(s.newStepper()).steps}, true
}
