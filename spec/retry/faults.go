package retry

import "github.com/handoff-protocols/handoff/model"

// Crash ends the leader without a word, and loses what it proposed.
func (s *State) Crash(t *model.Step) {
	if s.Left.spend(t, &s.Left.Elections) {
		s.Leaderless = true
		for i := range s.started() {
			s.Calls[i].Flight.Proposal = false
		}
	}
}

// Elect ends an election.
func (s *State) Elect(*model.Step) { s.Leaderless = false }

// LoseOpening loses the request for the session, and its answers.
func (s *State) LoseOpening(t *model.Step) {
	if s.Opening != (Opening{}) && s.Left.spend(t, &s.Left.Losses) {
		s.Opening = Opening{}
	}
}

// LoseRequest loses every copy of a call's request.
func (s *State) LoseRequest(t *model.Step, n Sequence) {
	if f := &s.call(t, n).Flight; (f.Mutation || f.Query) && s.Left.spend(t, &s.Left.Losses) {
		f.Mutation, f.Query = false, false
	}
}

// LoseReply loses every answer to a call.
func (s *State) LoseReply(t *model.Step, n Sequence) {
	if f := &s.call(t, n).Flight; f.Answers != (Answers{}) && s.Left.spend(t, &s.Left.Losses) {
		f.Answers = Answers{}
	}
}
