package takeover

import "github.com/handoff-protocols/handoff/model"

// ChangeLeader gives a source a new leader, which starts its stream again. What the old one
// proposed may still be committed.
func (s *State) ChangeLeader(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; g.needSource(t) && s.Left.Crashes.Spend(t) {
		g.restartStream()
	}
}

// CrashGroup changes the leader of any group, and loses what the old one proposed.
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
