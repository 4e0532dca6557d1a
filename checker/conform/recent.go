package conform

import (
	"slices"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/histories"
)

// recent keeps the latest steps of a run, to show what led up to a rejection.
type recent struct {
	ring  []recorded
	count int
}

type recorded struct {
	at   histories.Position
	step histories.Step
}

const (
	keptSteps  = 4096
	shownSteps = 12
)

func (r *recent) add(at histories.Position, step histories.Step) {
	if len(r.ring) < keptSteps {
		r.ring = append(r.ring, recorded{})
	}
	slot := &r.ring[r.count%keptSteps]
	step.Args = append(slot.step.Args[:0], step.Args...)
	*slot = recorded{at, step}
	r.count++
}

// leadingTo returns the latest steps of an instance, the last of which made some changes.
func (r *recent) leadingTo(last histories.Step, changes []checker.Change, role func(action string) string) []checker.Step {
	var trace []checker.Step
	for back := 1; back <= len(r.ring) && len(trace) < shownSteps; back++ {
		if e := r.ring[(r.count-back)%keptSteps]; e.step.Spec == last.Spec && e.step.Instance == last.Instance {
			trace = append(trace, checker.Step{Actor: role(e.step.Action), Action: e.step.String(), At: e.at.String()})
		}
	}
	trace[0].Changes = changes
	slices.Reverse(trace)
	return trace
}
