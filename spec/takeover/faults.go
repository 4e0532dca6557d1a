package takeover

import "github.com/handoff-protocols/handoff/model"

// ChangeLeader gives a group a new leader, which starts any stream again. What the old one
// proposed may still be committed.
func (s *State) ChangeLeader(t *model.Step, id GroupID) {
	if s.Left.Crashes.Spend(t) {
		s.Groups[id].restartStream()
	}
}

// CrashGroup changes the leader of a group, and loses what the old one proposed.
func (s *State) CrashGroup(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; s.Left.Crashes.Spend(t) {
		g.Proposed = Proposals{}
		g.restartStream()
	}
}

// CrashMasters changes the masters' leader, and loses the owner that the old one proposed.
func (s *State) CrashMasters(t *model.Step) {
	if s.Left.Crashes.Spend(t) {
		s.Map.Claimed, s.Map.Claimant = false, 0
	}
}
