package retry

import "github.com/handoff-protocols/handoff/model"

var bugs = []model.Bug[State]{
	{
		ID: "KUDU-2387",
		Story: "Credential export and a configuration look-up bypass the retry path. On a fresh client during an " +
			"election, they fail at once with \"no leader\".",
		Rule: keepsTrying,
		Edits: model.Edits(
			model.Replace(model.ForEach("Redirect", (*State).answerNoLeader, everyCall)),
			model.Replace(model.ForEach("BackOff", (*State).retryOnlyDataCalls, everyCall)),
		),
	},
	{
		ID:    "ETCD-14890",
		Story: "A mutation commits, the reply is lost, and the library resends it with nothing to deduplicate by. It commits twice.",
		Rule:  AtMostOnce,
		Edits: append(overStream(), model.Waive[State]("Run", "the mutation has no result")),
	},
	{
		ID:    "YUGABYTE-7251",
		Story: "The leader changes before replying. The retry is recognised as a duplicate, and that is returned as an error.",
		Rule:  trueResult,
		Edits: append(overStream(),
			model.Remove[State]("LoseReply"),
			model.Replace(model.Do("Crash", (*State).crashBeforeReplying)),
			model.Replace(model.ForEach("Repeat", (*State).refuseDuplicate, everyCall)),
		),
	},
	{
		ID: "COCKROACH-103817",
		Story: "One attempt ends in doubt, and did apply. The next gets an error that looks definite, and the caller " +
			"is told that the mutation failed.",
		Rule: neverApplies,
		Edits: append(overStream(),
			model.Replace(model.ForEach("Deny", (*State).denyRetry, everyCall)),
			model.Replace(model.ForEach("HearError", (*State).reportLastError, everyCall)),
		),
	},
	{
		ID: "TIDB-21355",
		Story: "A leader proposes a write, then shuts down and answers with a routing error, which the client takes " +
			"to mean that nothing was written. The other replicas commit it.",
		Rule: neverApplies,
		Edits: model.Edits(
			model.Remove[State]("Redirect"),
			model.Replace(model.ForEach("BackOff", (*State).trustRoutingError, everyCall)),
		),
	},
}

var everyCall = model.Range[Sequence](Window)

func (s *State) answerNoLeader(t *model.Step, n Sequence) {
	if t.Need("an election is under way", s.Leaderless) {
		s.Redirect(t, n)
	}
}

func (s *State) retryOnlyDataCalls(t *model.Step, n Sequence) {
	if s.BackOff(t, n); s.Calls[n].Kind >= Export {
		s.Calls[n].end(NotApplied)
	}
}

// overStream takes away duplication, and has the client wait until an attempt is lost. The shortest
// failure is then one that needs a retry, as it did in a system that runs over TCP.
func overStream() []model.Edit[State] {
	return model.Edits(
		model.Replace(model.ForEach("Send", (*State).sendAfterSilence, everyCall)),
		model.Replace(model.ForEach("Propose", (*State).proposeOnce, everyCall)),
		model.Replace(model.ForEach("Run", (*State).runOnce, Endings(Window, Applied))),
	)
}

func (s *State) sendAfterSilence(t *model.Step, n Sequence) {
	if t.Need("nothing is left of the last attempt", s.Calls[n].Flight == Flight{}) {
		s.Send(t, n)
	}
}

func (s *State) proposeOnce(t *model.Step, n Sequence) {
	s.Propose(t, n)
	s.Calls[n].Flight.Mutation = false
}

func (s *State) runOnce(t *model.Step, e Ending) {
	s.Run(t, e)
	s.Calls[e.Call].Flight.Proposal = false
}

func (s *State) crashBeforeReplying(t *model.Step) {
	s.Crash(t)
	s.Calls[0].Flight.Answers = Answers{}
}

func (s *State) refuseDuplicate(t *model.Step, n Sequence) {
	s.Repeat(t, Ending{n, Applied})
	s.Calls[n].answers().Result = Refused
}

func (s *State) denyRetry(t *model.Step, n Sequence) {
	if t.Need("a mutation is in flight", s.Calls[n].Flight.Mutation) {
		s.Deny(t, n)
		s.Calls[n].Flight.Mutation = false
	}
}

func (s *State) reportLastError(t *model.Step, n Sequence) {
	s.Calls[n].Sent = false
	s.HearError(t, Ending{n, NotApplied})
}

func (s *State) trustRoutingError(t *model.Step, n Sequence) {
	s.BackOff(t, n)
	s.Calls[n].Sent = false
}
