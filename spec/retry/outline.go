package retry

import "github.com/handoff-protocols/handoff/model"

// The normal run has one redirection, since that is what the protocol is for.
var outline = model.Outline[State]{
	Run: []string{"Start(mutation", "Send", "Redirect", "BackOff", "Send", "Propose", "Run", "HearResult"},
	Phases: map[string]func(*State) string{
		"client": (*State).callPhase,
		"leader": (*State).requestPhase,
		"log":    (*State).sessionPhase,
	},
}

// callPhase follows the first call.
func (s *State) callPhase() string {
	switch c := &s.Calls[0]; {
	case s.Client.Started == 0:
		return "no call"
	case c.Outcome != None:
		return c.Outcome.String()
	case c.Sent:
		return "sent"
	default:
		return "not yet sent"
	}
}

// requestPhase follows the first call's request.
func (s *State) requestPhase() string {
	switch c := &s.Calls[0]; {
	case c.Truth.Result != None:
		return "has a result"
	case c.Flight.Proposal:
		return "in the log"
	case c.Flight.Mutation || c.Flight.Query:
		return "in flight"
	default:
		return "no request"
	}
}

func (s *State) sessionPhase() string {
	switch r := &s.Record; {
	case r.Epoch == 0:
		return "no session"
	case r.Results != [Window]Outcome{}:
		return "open, with results"
	default:
		return "open"
	}
}
