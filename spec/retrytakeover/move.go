package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// StartSending starts a move, with the items in the snapshot.
func (s *State) StartSending(t *model.Step, m takeover.Order) {
	s.Shard.StartSending(t, m)
	s.Stream[s.Shard.Groups[m.Source].Base] = s.Copies[m.Source]
}

// InstallSnapshot gives the destination the items, the session like any other.
func (s *State) InstallSnapshot(t *model.Step, m takeover.Snapshot) {
	s.Shard.InstallSnapshot(t, m)
	s.Copies[m.To] = s.Stream[m.Base]
}

// ApplyMutation gives the destination the items as a later write left them.
func (s *State) ApplyMutation(t *model.Step, m takeover.Mutation) {
	s.Shard.ApplyMutation(t, m)
	s.Copies[m.To] = s.Stream[m.Sequence]
}

// Delete drops a spare copy.
func (s *State) Delete(t *model.Step, m takeover.Discard) {
	s.Shard.Delete(t, m)
	s.Copies[m.To] = Items{}
}
