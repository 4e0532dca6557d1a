package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// StartSending starts a move, with the session's item in the snapshot.
func (s *State) StartSending(t *model.Step, m takeover.Order) {
	s.Shard.StartSending(t, m)
	s.Stream[s.Shard.Groups[m.Source].Base] = s.Copies[m.Source]
}

// InstallSnapshot gives the destination the item, like any other.
func (s *State) InstallSnapshot(t *model.Step, m takeover.Snapshot) {
	s.Shard.InstallSnapshot(t, m)
	s.Copies[m.To] = s.Stream[m.Base]
}

// ApplyMutation gives the destination the item as a later write left it.
func (s *State) ApplyMutation(t *model.Step, m takeover.Mutation) {
	s.Shard.ApplyMutation(t, m)
	s.Copies[m.To] = s.Stream[m.Sequence]
}

// Delete drops the item with the rest of a spare copy.
func (s *State) Delete(t *model.Step, m takeover.Discard) {
	s.Shard.Delete(t, m)
	s.Copies[m.To] = retry.Record{}
}
