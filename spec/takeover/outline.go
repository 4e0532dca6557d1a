package takeover

import "github.com/handoff-protocols/handoff/model"

var outline = model.Outline[State]{
	Run: []string{"Settle", "BeginMove", "BecomePending", "AdmitWrite", "ApplyWrite", "ApplyMutation", "Activate", "Settle", "Delete"},
	Phases: map[string]func(*State) string{
		"masters":     (*State).mapPhase,
		"owner":       func(s *State) string { return s.Groups[0].writePhase() },
		"source":      func(s *State) string { return s.Groups[0].phaseAmong(1<<Serving | 1<<Sending | 1<<Fenced | 1<<Absent) },
		"destination": func(s *State) string { return s.Groups[1].phaseAmong(^uint(1<<Sending | 1<<Fenced)) },
	},
}

func (s *State) mapPhase() string {
	switch {
	case s.Map.Epoch == 0:
		return "no shard"
	case s.Map.Claimed:
		return "an owner is proposed"
	case s.Map.Aborting:
		return "aborting"
	case s.moving():
		return "moving"
	default:
		return "settled"
	}
}

func (g *Group) writePhase() string {
	if g.Proposed.Writes > 0 {
		return "a write is in the log"
	}
	return "idle"
}

// phaseAmong names the group's phase if it has a bit in a set.
func (g *Group) phaseAmong(phases uint) string {
	if phases&(1<<g.Phase) == 0 {
		return ""
	}
	return g.Phase.String()
}
