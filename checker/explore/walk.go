package explore

import (
	"slices"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/diff"
	"github.com/handoff-protocols/handoff/model"
)

// walk follows one run from the initial state and writes it down for people.
type walk[S any] struct {
	stepper[S]
	state S
	steps []checker.Step
	since map[model.Way]int // for each step that is possible, the one that made it so
}

func newWalk[S any](x stepper[S]) *walk[S] {
	w := &walk[S]{stepper: x, state: x.machine.Clone(&x.machine.Init)}
	w.steps = []checker.Step{{Action: "Init", Changes: diff.Initial(x.machine.Fields(&w.state))}}
	return w
}

// takeFirst takes the first step to a state that is wanted, and reports whether there was one.
func (w *walk[S]) takeFirst(wanted func(fp uint64) bool) bool {
	w.expand(&w.state)
	nth := slices.IndexFunc(w.prints, wanted)
	if nth >= 0 {
		w.take(nth)
	}
	return nth >= 0
}

// takeChange takes the nth of the steps that change the state.
func (w *walk[S]) takeChange(nth int) bool {
	return w.takeFirst(func(fp uint64) bool {
		if fp != 0 {
			nth--
		}
		return nth < 0
	})
}

// take moves to the nth successor. The state must just have been expanded.
func (w *walk[S]) take(nth int) {
	next := &w.out.States()[nth]
	step := traceStep(w.describe(nth), diff.Changes(w.machine.Fields(&w.state), w.machine.Fields(next)))
	step.Choice = slices.Index(w.lookalikes(step), nth)
	step.EnabledBy = w.enabledBy(nth)
	w.steps, w.state = append(w.steps, step), *next
}

func (w *walk[S]) enabledBy(nth int) int {
	since, ways := map[model.Way]int{}, w.out.Ways()
	for i, way := range ways {
		move := &w.machine.Moves[way.Move]
		if w.prints[i] == 0 || move.Receives || !move.Func.IsValid() { // only an author's ways keep their meaning from state to state
			continue
		}
		var earlier bool
		if since[way], earlier = w.since[way]; !earlier {
			since[way] = len(w.steps) - 1
		}
	}
	w.since = since
	return since[ways[nth]]
}

func (w *walk[S]) describe(nth int) model.Description {
	way := w.out.Ways()[nth]
	return w.machine.Moves[way.Move].Describe(&w.state, int(way.Index))
}

// lookalikes returns the successors whose steps have the same actor and action as a given one.
func (w *walk[S]) lookalikes(step checker.Step) (found []int) {
	for nth := range w.prints {
		if told := w.describe(nth); told.Actor == step.Actor && told.Action == step.Action {
			found = append(found, nth)
		}
	}
	return found
}

// conclude ends the walk with the trouble in its last state, and reports whether there is any.
func (w *walk[S]) conclude(rules *rulebook[S]) (checker.Result, bool) {
	found, verdict := w.diagnose(&w.state, rules, make([]bool, len(w.machine.Rules))), checker.Violation
	switch found.kind {
	case broken:
		w.take(found.nth)
	case panicked:
		verdict = checker.Error
	}
	return checker.Result{Verdict: verdict, Rule: found.rule, Reason: found.reason, Trace: w.steps}, found.kind != untroubled
}

func traceStep(told model.Description, changes []checker.Change) checker.Step {
	step := checker.Step{Actor: told.Actor, Action: told.Action, Notes: told.Notes, Changes: changes}
	step.Receives, step.Sends = messages(told.Receives), messages(told.Sends)
	for _, change := range changes {
		if change.From == "" && change.To == model.InFlight {
			step.Sends = append(step.Sends, checker.Message{Text: change.Field})
		}
	}
	return step
}

func messages(envelopes []model.Envelope) (all []checker.Message) {
	for _, envelope := range envelopes {
		all = append(all, checker.Message(envelope))
	}
	return all
}
