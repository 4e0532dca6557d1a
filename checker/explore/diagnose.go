package explore

import (
	"cmp"
	"fmt"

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

// diagnose looks at one state slowly and carefully, as the search did in haste.
func (x *stepper[S]) diagnose(state *S, rules *rulebook[S]) (found trouble) {
	culprit := func() string { return "the action " + x.machine.Moves[x.out.Move].Name }
	defer func() {
		if cause := recover(); cause != nil {
			found = trouble{kind: panicked, reason: fmt.Sprintf("%s failed after the last step below: %v", culprit(), cause)}
		}
	}()
	successors := x.expand(state)
	culprit = func() string { return "a rule" }

	own, stuck, met := x.fingerprint(state), true, make([]bool, len(x.machine.Rules))
	rules.meetIn(state, met)
	rules.obligationsIn(state, met)
	for i := range successors {
		if breaches := x.out.Breaches(); len(breaches) > 0 && breaches[0].Successor == i {
			return trouble{broken, i, breaches[0].Rule, breaches[0].Reason}
		}
		if x.prints[i] == own {
			continue
		}
		stuck = false
		if rule := cmp.Or(rules.brokenIn(&successors[i]), rules.brokenAcross(state, &successors[i])); rule != "" {
			return trouble{kind: broken, nth: i, rule: rule}
		}
		rules.meetAcross(state, &successors[i], met)
	}
	if stuck && (x.machine.Done == nil || !x.machine.Done(state)) {
		return trouble{kind: deadlocked, rule: Deadlock, reason: "no step changes the last state, and the protocol is not done there"}
	}
	return trouble{kind: untroubled}
}

// judgeInit checks the one state that no step leads to.
func (s *search[S]) judgeInit() (result checker.Result, bad bool) {
	defer func() {
		if cause := recover(); cause != nil {
			result, bad = checker.Result{Verdict: checker.Error, Reason: fmt.Sprint("a rule failed in the initial state: ", cause)}, true
		}
	}()
	init := s.machine.Clone(&s.machine.Init)
	rule := s.rules.brokenIn(&init)
	if rule == "" {
		return checker.Result{}, false
	}
	return checker.Result{Verdict: checker.Violation, Rule: rule, Trace: newWalk(s.machine).steps}, true
}
