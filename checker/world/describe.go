package world

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
)

// describe tells of an event, for a trace.
func (e *explorer[M]) describe(ev event) model.Description {
	if ev.first == nil {
		lost := e.message(ev.arrives)
		return model.Description{Actor: "network", Action: fmt.Sprintf("loses %v to %s", lost.value, e.world.Parties[lost.to].Name)}
	}
	step := model.Description{Actor: e.world.Parties[ev.first.party].Name, Action: ev.first.name, Notes: e.notes(ev.first, ev.crash == nil)}
	if ev.arrives != 0 {
		step.Action = fmt.Sprint("receives ", e.message(ev.arrives).value)
	}
	switch {
	case ev.crash != nil:
		step.Notes = append(append(step.Notes, "before it sends anything, "+ev.crash.name), e.notes(ev.crash, true)...)
	case ev.fault == duplicates:
		step.Action += ", and a copy stays in flight"
	case ev.fault == reorders:
		step.Action += fmt.Sprint(", which has overtaken ", e.message(ev.strays).value)
	case ev.fault == stalls:
		step.Notes = append(step.Notes, "stalls")
	case ev.fault == timeouts:
		step.Action += " early"
	}
	return step
}

func (e *explorer[M]) notes(o *outcome, sends bool) (notes []string) {
	for _, line := range o.story {
		switch {
		case line.prompt != "":
			notes = append(notes, line.prompt)
		case line.recorded != nil:
			notes = append(notes, "records "+line.recorded.String())
		case sends:
			m := e.message(line.sent)
			notes = append(notes, fmt.Sprintf("sends %v to %s", m.value, e.world.Parties[m.to].Name))
		}
	}
	return notes
}
