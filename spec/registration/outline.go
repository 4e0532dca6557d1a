package registration

import "github.com/handoff-protocols/handoff/model"

var outline = model.Outline[State]{
	Run: []string{"Join", "Place", "Start", "HearAck", "Exit", "HearAck"},
	Phases: map[string]func(*State) string{
		"node, in its session": func(s *State) string { return s.Node.Phase.String() },
		"masters, of the node": func(s *State) string { return s.Masters.Standing.String() },
		"masters, of tasks":    func(s *State) string { return s.Slots[0].Table.phase() },
		"node, of tasks":       func(s *State) string { return s.Slots[0].Held.phase() },
	},
}

func (e *Entry) phase() string {
	if e.Status.final() && e.Status != Gone {
		return "ended, as the node says"
	}
	return e.shown().String()
}

func (h *Held) phase() string {
	switch {
	case h.Status == None:
		return "none"
	case h.Status.final():
		return "ended, not yet acknowledged"
	case h.Killing != None:
		return "being killed"
	case h.Starting:
		return "stored"
	default:
		return "running"
	}
}
