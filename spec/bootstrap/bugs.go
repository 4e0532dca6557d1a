package bootstrap

import "github.com/handoff-protocols/handoff/model"

var bugs = []model.Bug[State]{
	{
		ID: "CASSANDRA-13196",
		Story: "A joiner learns of a peer before the peer is marked alive, so its pull is dropped unsent. Nothing " +
			"is in flight, the wait ends, and the node serves without the schema.",
		Rule:  hasSchema,
		Edits: model.Edits(model.Replace(model.Do("Serve", (*State).serveWhenNothingIsInFlight))),
	},
	{
		ID:    "CASSANDRA-11748",
		Story: "At every time-out the joiner queues another pull, and keeps the last. Pulls pile up until nodes fall over.",
		Rule:  boundedPulls,
		Edits: model.Edits(model.Replace(model.Do("TimeOutPull", (*State).queueAnotherPull))),
		Set:   map[string]int{"pulls": 1},
	},
	{
		ID:    "SCYLLA-4196",
		Story: "The joiner checks that its peers agree on the schema before it knows any peer, and agrees with itself.",
		Rule:  hasSchema,
		Edits: model.Edits(model.Add("joiner", model.Do("AgreeWithAllKnownPeers", (*State).agreeWithNobody))),
	},
	{
		ID:    "CASSANDRA-16692",
		Story: "The joiner waits for the version of every peer that it has heard of, and one of them has left.",
		Rule:  joinEnds,
		Edits: model.Edits(model.Replace(model.Do("Serve", (*State).waitForTheDeparted))),
	},
	{
		ID:    "CONSUL-2644",
		Story: "A restarted master becomes the leader, and answers reads while it is still applying its log.",
		Rule:  freshReads,
		Edits: model.Edits(
			model.Waive[State]("AnswerRead", "the leader has applied what the quorum had committed"),
			model.Replace(model.ForEach("Change", (*State).changeAndApply, []Version{1})),
		),
	},
	{
		ID:    "KUBERNETES-71218",
		Story: "A node takes requests before its schema has loaded, and says that an existing table is not found.",
		Rule:  trueAbsence,
		Edits: model.Edits(model.Replace(model.ForEach("AnswerNotFound", (*State).answerWhileJoining, []Version{1}))),
	},
}

func (s *State) serveWhenNothingIsInFlight(t *model.Step) {
	if n := &s.Node; t.Need("no pull is in flight", n.Pulls == 0) && t.Need("the joiner has tried its peers", n.Skipped && n.Wanted > 0 || s.holds(n.Wanted)) {
		n.Phase = Serving
	}
}

func (s *State) queueAnotherPull(t *model.Step) {
	if s.TimeOutPull(t); s.joining() {
		s.Node.Pulls += 2 // the old one stays, beside the new one
	}
}

func (s *State) agreeWithNobody(t *model.Step) {
	if t.Need("the node is joining", s.joining()) && t.Need("no known peer has another version", s.Peers.Alive+s.Peers.Down == 0) {
		s.Node.Phase = Serving
	}
}

func (s *State) waitForTheDeparted(t *model.Step) {
	if t.Need("every peer that the joiner heard of can send its version", !s.Peers.Departed) {
		s.Serve(t)
	}
}

// changeAndApply is a leader that keeps up with its log, so that only a new one is behind.
func (s *State) changeAndApply(t *model.Step, version Version) {
	s.Change(t, version)
	s.Apply(t, Position{Version: version})
}

func (s *State) answerWhileJoining(t *model.Step, need Version) {
	if s.needCommitted(t, need) && !s.joining() {
		s.Answer(t, need)
	}
}

var defences = map[string]string{
	"the source has not fallen silent": "It is the fault itself. Without it the node only has more sources.",
	"AnswerRead: a read is open": "Between reads the spec keeps the last floor, so it cannot tell how stale an answer " +
		"without a quorum is. The guard refuses an implementation that gives one.",
	"SendAsk: the joiner has no target":        "A needless ask only costs the masters a read.",
	"the node lacks a version that it wants":   "A needless pull only costs work. The guard refuses an implementation that never stops pulling.",
	"the source is the masters or a live peer": "A pull to a peer that is down would time out. The guard keeps it from taking a place under the cap.",
	"peers are known, and none is alive":       "Skipping a pull has no effect. The guard makes sure that a recorded skip is the situation that it claims to be.",
	"Accept: no save is under way":             "The spec's schemas are whole. An implementation sends changes, which fit only the version that is in the store.",
	"MeetPeer: the node runs":                  "A start forgets all peers anyway. The guard saves states.",
}
