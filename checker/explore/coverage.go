package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/model"
)

// Coverage adds what an exploration never reached to its result, which then no longer passes
// unless the options allow it.
func Coverage(result checker.Result, unreached []string, options Options) checker.Result {
	result.Unreached = append(result.Unreached, unreached...)
	if len(result.Unreached) > 0 && !options.AllowUnreached {
		result.Verdict = checker.Unknown
		result.Reason = "no rule is broken, but these bounds never reach:\n  " + strings.Join(result.Unreached, "\n  ")
	}
	return result
}

func (s *search[S]) unreached() []string {
	var missed []string
	for i, move := range s.machine.Moves {
		if !move.Optional && !slices.ContainsFunc(s.workers, func(w *worker[S]) bool { return w.taken[i] > 0 }) {
			missed = append(missed, "the action "+move.Name)
		}
	}
	met := map[string]bool{} // by name, since a world has a copy of a rule for each instance
	for i, rule := range s.machine.Rules {
		met[rule.Name] = met[rule.Name] || slices.ContainsFunc(s.workers, func(w *worker[S]) bool { return w.met[i] })
	}
	for _, rule := range s.machine.Rules {
		switch {
		case met[rule.Name]:
		case rule.Kind == model.SometimesRule || rule.Kind == model.SomeStepRule:
			missed = append(missed, fmt.Sprintf("the situation %q", rule.Name))
		case rule.Kind == model.LeadsToRule && s.graph != nil:
			missed = append(missed, fmt.Sprintf("the premise of %q", rule.Name))
		}
	}
	return missed
}

// refusals counts, for each move, the steps that each guard has refused.
type refusals [][]refusal

type refusal struct {
	guard string
	count int64
}

func (r refusals) count(move uint32, guard string) {
	for i := range r[move] {
		if known := &r[move][i]; known.guard == guard {
			known.count++
			return
		}
	}
	r[move] = append(r[move], refusal{guard, 1})
}

// tally adds up the workers' counts, if the options ask for them.
func (s *search[S]) tally() (actions []checker.ActionCoverage) {
	if !s.options.Coverage {
		return nil
	}
	for i, move := range s.machine.Moves {
		action := checker.ActionCoverage{Action: move.Name, Role: move.Role, Refusals: map[string]int64{}}
		for _, w := range s.workers {
			action.Taken += int64(w.taken[i])
			for _, r := range w.refusals[i] {
				action.Refusals[r.guard] += r.count
			}
		}
		actions = append(actions, action)
	}
	return actions
}
