package explore

import (
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/checker"
)

// judgeLiveness looks for a fair run that meets the premise of a leads-to rule and never its goal.
// Such a run ends in a trap: a strongly connected set of states, none meeting the goal, that a fair
// run need never leave. A single state is a trap if no fair action is enabled in it.
func (s *search[S]) judgeLiveness() (result checker.Result, bad bool) {
	if s.graph == nil || s.watch.Err() != nil {
		return result, false
	}
	if s.graph.overflowed() {
		reason := fmt.Sprintf("fairness covers more than %d combinations of action and parameter", maxClasses-1)
		return checker.Result{Verdict: checker.Error, Reason: reason}, true
	}
	rules, states := s.rules.leadsTo, s.tree.count
	workers := min(len(s.workers), len(rules))
	if !s.graph.link(s.table, states, len(s.workers)) || !s.watch.Reserve(12*uint64(states)*uint64(workers)) {
		return result, false
	}
	lassos, finders := make([]*lasso, len(rules)), make([]*trapFinder, workers)
	inRanges(workers, len(rules), 1, func(worker, rule, _ int) bool {
		if finders[worker] == nil {
			finders[worker] = newTrapFinder(s.watch, s.graph)
		}
		if f := finders[worker]; f.find(1 << rule) {
			lassos[rule] = f.lasso(1 << rule)
		}
		return true
	})
	rule := slices.IndexFunc(lassos, func(l *lasso) bool { return l != nil })
	if rule < 0 {
		return result, false
	}
	return s.explainLasso(rules[rule].Name, lassos[rule]), true
}

func (s *search[S]) explainLasso(rule string, l *lasso) checker.Result {
	w := newWalk(s.newStepper())
	for i, nth := range slices.Concat(l.stem, l.loop) {
		if !w.takeChange(nth) {
			return notDeterministic
		}
		w.steps[len(w.steps)-1].Loop = i >= len(l.stem)
	}
	return livenessViolation(rule, w.steps)
}

func livenessViolation(rule string, trace []checker.Step) checker.Result {
	reason := "the steps of the loop can repeat for ever, in a fair run, without reaching the goal"
	if !trace[len(trace)-1].Loop {
		reason = "the run can stay in its last state for ever, short of the goal: no fair action changes that state"
	}
	return checker.Result{Verdict: checker.Violation, Rule: rule, Reason: reason, Trace: trace}
}
