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
}

func newWalk[S any](machine *model.Machine[S]) *walk[S] {
	w := &walk[S]{stepper: newStepper(machine), state: machine.Clone(&machine.Init)}
	w.steps = []checker.Step{{Action: "Init", Changes: diff.Initial(machine.Fields(&w.state))}}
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
	own := w.fingerprint(&w.state)
	return w.takeFirst(func(fp uint64) bool {
		if fp != own {
			nth--
		}
		return nth < 0
	})
}

// take moves to the nth successor. The state must just have been expanded.
func (w *walk[S]) take(nth int) {
	next, way := &w.out.States()[nth], w.out.Ways()[nth]
	move := &w.machine.Moves[way.Move]
	changes := diff.Changes(w.machine.Fields(&w.state), w.machine.Fields(next))
	w.steps = append(w.steps, traceStep(move.Describe(&w.state, int(way.Index)), changes))
	w.state = *next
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
