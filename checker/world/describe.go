package world

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/model"
)

// describe tells of an event, for a trace.
func (e *explorer[M]) describe(ev event) model.Description {
	if ev.first == nil {
		lost := e.envelope(ev.arrives)
		return model.Description{Actor: checker.Network, Action: "loses " + lost.Text + " to " + lost.To, Receives: []model.Envelope{lost}}
	}
	step := model.Description{Actor: e.world.Parties[ev.first.party].Name, Action: ev.first.name, Notes: ev.first.notes()}
	for _, p := range cmp.Or(ev.crash, ev.first).sent {
		step.Sends = append(step.Sends, e.envelope(p))
	}
	if ev.arrives != 0 {
		step.Receives = []model.Envelope{e.envelope(ev.arrives)}
	}
	switch {
	case ev.crash != nil:
		step.Notes = slices.Concat(step.Notes, []string{"before it sends anything, " + ev.crash.name}, ev.crash.notes())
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

func (e *explorer[M]) envelope(p packet) model.Envelope {
	m := e.message(p)
	return model.Envelope{Text: fmt.Sprint(m.value), From: e.world.Parties[m.from].Name, To: e.world.Parties[m.to].Name}
}

func (o *outcome) notes() (notes []string) {
	for _, line := range o.story {
		if line.recorded != nil {
			notes = append(notes, "records "+line.recorded.String())
		} else {
			notes = append(notes, line.prompt)
		}
	}
	return notes
}
