package retrytakeover

import (
	"github.com/handoff-protocols/handoff/spec/register"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// OneRegister is the rule that the composition refines package register.
const OneRegister = "the shard is one linearizable, exactly-once register"

var statuses = [...]register.Status{
	retry.None: register.Open, retry.Applied: register.Succeeded, retry.Unknown: register.InDoubt,
	retry.Refused: register.Failed, retry.NotApplied: register.Failed,
}

// asRegister keeps only what callers were told, and the value that a read would return. It uses
// none of the fields that are there for rules.
func (s *State) asRegister() register.State {
	abstract := register.State{Value: s.Copies[s.reader()].Value}
	for n := range s.Session.Client.Started {
		abstract.Calls[n] = statuses[s.Session.Calls[n].Outcome]
	}
	return abstract
}

// reader returns the group that answers reads or, while none does, the one that holds the most.
func (s *State) reader() (most takeover.GroupID) {
	for id := range takeover.GroupID(len(s.Copies)) {
		if s.serves(id) {
			return id
		}
		if s.Shard.Groups[id].Held > s.Shard.Groups[most].Held {
			most = id
		}
	}
	return most
}
