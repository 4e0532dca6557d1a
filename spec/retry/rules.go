package retry

import "github.com/handoff-protocols/handoff/model"

// AtMostOnce is the rule that a mutation breaks if it is applied twice.
const AtMostOnce = "a mutation is applied at most once"

// The other rules that known bugs break.
const (
	trueResult   = "the result that a caller is given is the true one"
	neverApplies = "a mutation that is reported as not applied never applies"
	keepsTrying  = "no call gives up on a recoverable error before its deadline"
)

func rules() []model.Rule[State] {
	return model.Rules(
		model.Always(AtMostOnce, (*State).atMostOnce),
		model.Always(trueResult, (*State).resultsAreTrue),
		model.Always(neverApplies, (*State).failedMeansNotApplied),
		model.EveryStep(keepsTrying, keepTrying),
		model.Always("only a mutation that was sent is in doubt", (*State).noNeedlessDoubt),
		model.Always("the server forgets the result of an open call only by expiry", (*State).remembersOpenCalls),
		model.EveryStep("a call ends once", endOnce),

		model.LeadsTo("every call ends, even with no deadline", (*State).busy, (*State).idle),
		model.LeadsTo("a mutation that waits for a session gets one", (*State).opening, (*State).notOpening),

		model.SomeStep("a mutation is retried across an election, and gets its result", retriedAcrossElection),
		model.SomeStep("a credential export succeeds after finding no leader", exportRetried),
		model.SomeStep("a configuration look-up succeeds after finding no leader", lookupRetried),
		model.SomeStep("a mutation applies after its deadline", appliedLate),
		model.Sometimes("an expiry leaves an applied mutation in doubt", (*State).expiredInDoubt),
		model.Sometimes("a late request opens an expired session again", (*State).reopened),
		model.Sometimes("the watermark passes a mutation in doubt", (*State).passedInDoubt),
	)
}

func (s *State) anyCall(is func(*Call) bool) bool {
	for i := range s.started() {
		if is(&s.Calls[i]) {
			return true
		}
	}
	return false
}

// anyEnding looks at the call that a step ends, if any, as it was before and as it is after.
func anyEnding(before, after *State, is func(open, ended *Call) bool) bool {
	for i := range before.started() {
		if open, ended := &before.Calls[i], &after.Calls[i]; open.isOpen() && !ended.isOpen() && is(open, ended) {
			return true
		}
	}
	return false
}

func (c *Call) hasResult() bool { return c.Outcome == Applied || c.Outcome == Refused }

func (s *State) atMostOnce() bool {
	return !s.anyCall(func(c *Call) bool { return c.Truth.Applications > 1 })
}

func (s *State) resultsAreTrue() bool {
	return !s.anyCall(func(c *Call) bool { return c.hasResult() && c.Outcome != c.Truth.Result })
}

func (s *State) failedMeansNotApplied() bool {
	return !s.anyCall(func(c *Call) bool {
		return (c.Outcome == NotApplied || c.Outcome == Refused) && c.Truth.Applications > 0
	})
}

func keepTrying(before, after *State) bool {
	return !anyEnding(before, after, func(open, ended *Call) bool {
		return !ended.hasResult() && !ended.Late && !open.Flight.Answers.final()
	})
}

func (s *State) noNeedlessDoubt() bool {
	return !s.anyCall(func(c *Call) bool { return c.Outcome == Unknown && !c.inDoubt() })
}

func (s *State) remembersOpenCalls() bool {
	return s.Expired || !s.anyCall(func(c *Call) bool { return c.Flight.Answers.Rejected })
}

func endOnce(before, after *State) bool {
	for i := range before.started() {
		if was := before.Calls[i].Outcome; was != None && was != after.Calls[i].Outcome {
			return after.Client.Started > before.Client.Started // a new call has taken its place
		}
	}
	return true
}

func (s *State) busy() bool { return s.anyCall((*Call).isOpen) }

func (s *State) idle() bool { return !s.busy() }

func (s *State) opening() bool { return s.Client.Epoch == 0 && s.anyCall((*Call).isOpenMutation) }

func (s *State) notOpening() bool { return !s.opening() }

func retriedAcrossElection(before, after *State) bool {
	return anyEnding(before, after, func(open, ended *Call) bool {
		return open.Retried && open.Flight.Answers.Orphaned && ended.Outcome == Applied
	})
}

func exportRetried(before, after *State) bool { return retried(before, after, Export) }

func lookupRetried(before, after *State) bool { return retried(before, after, Lookup) }

func retried(before, after *State, kind Kind) bool {
	return anyEnding(before, after, func(open, ended *Call) bool {
		return open.Kind == kind && open.Retried && ended.Outcome == Applied
	})
}

func appliedLate(before, after *State) bool {
	return before.Calls[0].Late && after.Calls[0].Truth.Applications > before.Calls[0].Truth.Applications
}

func (s *State) expiredInDoubt() bool {
	return s.anyCall(func(c *Call) bool { return c.Flight.Answers.Rejected && c.Truth.Result == Applied })
}

func (s *State) reopened() bool { return s.Client.Epoch > 0 && s.Record.Epoch > s.Client.Epoch }

func (s *State) passedInDoubt() bool { return s.Calls[0].Outcome == Unknown && s.Record.Watermark > 0 }
