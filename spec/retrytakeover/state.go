package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/register"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// State is one session and its shard.
type State struct {
	Shard   takeover.State // as in takeover, where a copy is the number of writes that it holds
	Session retry.State    // as in retry; its Record is the one that a group last worked on

	Copies [3]Items // in each group's copy
	// Stream is the items as each write left them, from the snapshot on, by the number of the write.
	Stream [8]Items

	Route takeover.GroupID // where the client believes the shard to be
	Asked model.Set[uint8] // the groups that it has sent to
}

// Items are what the shard holds.
type Items struct {
	retry.Record                // the session
	Value        register.Value // a key to which each mutation appends its number
}

// At is an entry in the log of one group.
type At[E any] struct {
	Group takeover.GroupID
	Entry E
}

func (s *State) serves(id takeover.GroupID) bool {
	phase := s.Shard.Groups[id].Phase
	return phase == takeover.Serving || phase == takeover.Sending
}
