package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retry"
)

// In the normal run, a mutation applies at the source and its retry is answered by the destination.
var outline = model.Outline[State]{
	Run: []string{"Settle", "Start(mutation", "Run", "BeginMove", "Fence", "FollowHint", "Activate", "Repeat", "HearResult"},
	Phases: map[string]func(*State) string{
		"client": (*State).routePhase,
		"owner":  func(s *State) string { return s.Copies[0].phase() },
		"move":   func(s *State) string { return s.Copies[1].phase() },
	},
}

func (s *State) routePhase() string {
	if s.Route == 0 {
		return "sends to the source"
	}
	return "sends to the destination"
}

func (c *Items) phase() string {
	switch {
	case c.Epoch == 0:
		return "the copy has no session"
	case c.Results[0] == retry.None:
		return "it has the session"
	default:
		return "it has the result"
	}
}
