package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/register"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// Open commits the session, as a write to the shard.
func (s *State) Open(t *model.Step, at At[retry.Epoch]) {
	if s.loadIfAsked(t, at.Group) {
		s.Session.Open(t, at.Entry)
		s.write(t, at.Group)
	}
}

// RepeatOpened answers from the group's copy, wherever the session was opened.
func (s *State) RepeatOpened(t *model.Step, id takeover.GroupID) {
	if s.loadIfAsked(t, id) {
		s.Session.RepeatOpened(t)
	}
}

// Run commits a mutation, its result and its watermark, as one write to the shard.
func (s *State) Run(t *model.Step, at At[retry.Ending]) {
	if s.loadIfAsked(t, at.Group) {
		if below := min(s.Session.Client.Lowest, at.Entry.Call); below > s.Session.Record.Watermark {
			s.Session.Forget(t, below)
		}
		s.Session.Run(t, at.Entry)
		s.Copies[at.Group].Value.Push(register.Call(at.Entry.Call))
		s.write(t, at.Group)
	}
}

// Repeat gives the original result from the group's copy, wherever the mutation was run.
func (s *State) Repeat(t *model.Step, at At[retry.Ending]) {
	if s.loadIfAsked(t, at.Group) {
		s.Session.Repeat(t, at.Entry)
	}
}

// Reject turns away a mutation whose session or result is not in the group's copy.
func (s *State) Reject(t *model.Step, at At[retry.Sequence]) {
	if s.loadIfAsked(t, at.Group) {
		s.Session.Reject(t, at.Entry)
	}
}

// Expire drops the session, as a write to the shard.
func (s *State) Expire(t *model.Step, id takeover.GroupID) {
	if s.load(t, id) {
		s.Session.Expire(t)
		s.write(t, id)
	}
}

// load makes a group's copy the record that retry's actions work on.
func (s *State) load(t *model.Step, id takeover.GroupID) bool {
	s.Session.Record = s.Copies[id].Record
	return t.Need("the group serves", s.serves(id))
}

func (s *State) loadIfAsked(t *model.Step, id takeover.GroupID) bool {
	return t.Need("the client has asked the group", s.Asked.Has(uint8(id))) && s.load(t, id)
}

func (s *State) write(t *model.Step, id takeover.GroupID) {
	s.Shard.AdmitWrite(t, id)
	s.Shard.ApplyWrite(t, id)
	if s.Copies[id].Record = s.Session.Record; s.Shard.Groups[id].Phase == takeover.Sending {
		s.Stream[s.Shard.Groups[id].Held] = s.Copies[id]
	}
}
