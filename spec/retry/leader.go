package retry

import "github.com/handoff-protocols/handoff/model"

// Answer serves a call that changes nothing, and so needs neither the log nor the session.
func (s *State) Answer(t *model.Step, n Sequence) {
	if c := s.call(t, n); s.needLeader(t) && t.Need("a query is in flight", c.Flight.Query) {
		c.Truth.Result, c.answers().Result = Applied, Applied
	}
}

// Propose puts a mutation in the log. What becomes of it is decided at the commit.
func (s *State) Propose(t *model.Step, n Sequence) {
	if c := s.call(t, n); s.needLeader(t) && t.Need("a mutation is in flight", c.Flight.Mutation) {
		c.Flight.Proposal = true
	}
}

// Redirect turns one copy of a request away: the server is not the leader, is not the owner, or is
// not ready. Another copy may fare better.
func (s *State) Redirect(t *model.Step, n Sequence) {
	if c := s.call(t, n); t.Need("a request is in flight", c.Flight.Mutation || c.Flight.Query) && s.Left.spend(t, &s.Left.Redirects) {
		c.answers().Redirect = true
	}
}

// Deny turns a call away without committing anything, as for a credential that has been revoked.
func (s *State) Deny(t *model.Step, n Sequence) {
	if c := s.call(t, n); s.Left.spend(t, &s.Left.Denials) {
		c.answers().Denied = true
	}
}

// StepDown answers "not the leader" to a mutation that is in the log. The next leader may commit it.
func (s *State) StepDown(t *model.Step, n Sequence) {
	if c := s.call(t, n); c.needProposal(t) && s.Left.spend(t, &s.Left.Elections) {
		answers := c.answers()
		answers.Redirect, answers.Orphaned = true, true
	}
}

func (s *State) needLeader(t *model.Step) bool { return t.Need("there is a leader", !s.Leaderless) }
