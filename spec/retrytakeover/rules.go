package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/register"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// rules add to those of the two parts. The shard is created at the first group.
func rules(b Bounds) []model.Rule[State] {
	return model.Rules(
		model.Refines(OneRegister, register.Spec(b.Calls), (*State).asRegister),

		model.SomeStep("the destination repeats a result that the source committed", repeatedElsewhere),
		model.SomeStep("a result moves in a mutation, behind the snapshot", resultInMutation),
		model.SomeStep("a session that was opened at the source runs a mutation at the destination", ranElsewhere),
		model.Sometimes("the client waits at a destination that does not serve yet", (*State).waitingAtDestination),
	)
}

// repeatedElsewhere finds a result that is sent while the group that committed it is fenced.
func repeatedElsewhere(before, after *State) bool {
	was, is := &before.Session.Calls[0], &after.Session.Calls[0]
	return before.Stream[before.Shard.Groups[0].Held].Results[0] != retry.None && before.Shard.Groups[0].Phase == takeover.Fenced &&
		was.Flight.Answers.Result != is.Flight.Answers.Result && is.Flight.Answers.Result != retry.None
}

func resultInMutation(before, after *State) bool {
	return before.Shard.Groups[1].Phase == takeover.Following && before.Copies[1].Results != after.Copies[1].Results
}

func ranElsewhere(before, after *State) bool {
	return before.Copies[0].Epoch > 0 && before.serves(1) && before.Session.Calls[0].Truth != after.Session.Calls[0].Truth
}

func (s *State) waitingAtDestination() bool { return s.Shard.Groups[s.Route].Phase == takeover.Pending }
