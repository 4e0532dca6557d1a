package bootstrap

import "github.com/handoff-protocols/handoff/model"

// Change commits changes to the schema, up to a version.
func (s *State) Change(_ *model.Step, version Version) {
	s.Masters.Latest = max(s.Masters.Latest, version)
}

// Apply brings a leader's copy of the schema forward.
func (s *State) Apply(t *model.Step, to Position) {
	if r := &s.Masters.Replicas[to.Replica]; s.needCommitted(t, to.Version) {
		r.Applied = max(r.Applied, to.Version)
	}
}

// HearAsk has a joiner wait for the next read. One that is already open may be too old for it.
func (s *State) HearAsk(_ *model.Step, m Ask) {
	s.Masters.Asked = max(s.Masters.Asked, m.Incarnation)
}

// BeginRead asks a quorum how much of the log is committed, for joiners and clients alike.
func (s *State) BeginRead(t *model.Step, id ReplicaID) {
	if m := &s.Masters; s.needAnswering(t, FromMasters) {
		m.Replicas[id].Read = Read{Open: true, Floor: m.Latest, For: m.Asked}
	}
}

// AnswerRead answers from the leader's copy.
func (s *State) AnswerRead(t *model.Step, answer Position) {
	if r := &s.Masters.Replicas[answer.Replica]; t.Need("a read is open", r.Read.Open) &&
		t.Need("the leader has applied what the quorum had committed", r.Applied >= r.Read.Floor) &&
		t.Need("the answer is the leader's version", answer.Version == r.Applied) {
		if r.Read.For > 0 {
			s.Net.Targets.Send(t, Target{r.Read.For, answer.Version})
		}
		r.Read.Open, r.Read.For = false, 0
	}
}

// Elect makes a master the leader, perhaps just after a restart, with part of its log applied.
func (s *State) Elect(t *model.Step, at Position) {
	if s.needCommitted(t, at.Version) && s.Left.Faults.Spend(t) {
		s.Masters.Replicas[at.Replica] = Replica{Applied: at.Version}
	}
}
