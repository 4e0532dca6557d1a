// Package sequence finds the lanes and the arrows of a trace, for the report and for the spec pages.
package sequence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
)

// Diagram is a trace as a sequence diagram: a lane for each actor, and an arrow for each message.
type Diagram struct {
	Lanes  []string
	Arrows []Arrow
}

// Arrow joins the step that sent a message to one that received it. Each is a position in the
// trace, or -1 if the trace has no such step. An arrow without a message joins one actor's step to
// another's that it made possible.
type Arrow struct {
	checker.Message
	Sent, Received int
}

// Of matches each message that a trace receives with the step that sent it: the earliest
// whose copy has not yet arrived or, for a duplicate, the latest.
func Of(trace []checker.Step) Diagram {
	var s Diagram
	waiting, latest := map[checker.Message][]int{}, map[checker.Message]int{}
	for i, step := range trace {
		s.addLane(step.Actor)
		if cause := step.EnabledBy; cause > 0 && cause < i && trace[cause].Actor != step.Actor {
			s.Arrows = append(s.Arrows, Arrow{Sent: cause, Received: i})
		}
		for _, m := range step.Receives {
			if copies := waiting[m]; len(copies) > 0 {
				s.Arrows[copies[0]].Received, waiting[m] = i, copies[1:]
			} else {
				s.Arrows = append(s.Arrows, Arrow{m, latest[m] - 1, i})
			}
		}
		for _, m := range step.Sends {
			waiting[m], latest[m] = append(waiting[m], len(s.Arrows)), i+1
			s.Arrows = append(s.Arrows, Arrow{m, i, -1})
		}
	}
	return s
}

func (s *Diagram) addLane(actor string) {
	if actor != "" && !slices.Contains(s.Lanes, actor) {
		s.Lanes = append(s.Lanes, actor)
	}
}

// Head returns an action or a message without its parameters.
func Head(text string) string {
	if end := strings.IndexAny(text, "({"); end >= 0 {
		return cmp.Or(strings.TrimSpace(text[:end]), text)
	}
	return text
}
