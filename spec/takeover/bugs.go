package takeover

import "github.com/handoff-protocols/handoff/model"

var bugs = []model.Bug[State]{
	{
		ID: "MB-17766",
		Story: "A background reader has taken mutations from the cursor but not queued them. The sender finds " +
			"the cursor at the end and the queue empty, and hands over. The new owner serves without them.",
		Rule: ownerIsWhole,
		Edits: model.Edits(
			model.Waive[State]("SendActivate", "the reader has queued all that it took"),
			model.Waive[State]("Activate", "the copy holds everything up to the final number"),
		),
	},
	{
		ID: "MB-24817",
		Story: "The last drain begins before the source is fenced. It finds nothing, so the source hands over " +
			"while it still takes writes.",
		Rule:  oneOwner,
		Edits: model.Edits(model.Replace(model.ForEach("SendActivate", (*State).drainBeforeFence, everyGroup))),
	},
	{
		ID: "VITESS-9400",
		Story: "A write is admitted, new writes are denied, the destination catches up and the source hands over. " +
			"Then the admitted write commits on the source.",
		Rule:  ownerIsWhole,
		Edits: model.Edits(model.Replace(model.ForEach("ApplyWrite", (*State).applyOnAdmissionAlone, everyGroup))),
	},
	{
		ID: "REDIS-6339",
		Story: "The destination's leader announces that it owns the shard before its group has committed that, and " +
			"dies. Its successor does not own the shard, and the source has let go.",
		Rule:  servedAgain,
		Edits: model.Edits(model.Replace(model.Receive("ProposeActivation", (*State).announceOnProposal))),
		Set:   map[string]int{"aborts": 0}, // an abort would turn the same mistake into lost data
	},
	{
		ID:    "COCKROACH-10420",
		Story: "A fenced source restarts, does not know whether its handover took effect, and serves again. It does take effect.",
		Rule:  oneOwner,
		Edits: model.Edits(model.Replace(model.ForEach("ChangeLeader", (*State).forgetFence, everyGroup))),
	},
	{
		ID:    "COCKROACH-68539",
		Story: "The source is fenced while the destination still needs a whole snapshot, so nobody serves for a long time.",
		Rule:  shortPause,
		Edits: model.Edits(model.Waive[State]("ProposeFence", "the destination is pending")),
	},
}

var everyGroup = model.Range[GroupID](maxGroups)

func (s *State) drainBeforeFence(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("the destination is pending", g.Stream.Heard == Pending || g.Phase == Fenced) &&
		t.Need("the stream is drained", g.Stream.Acked == g.Held) {
		s.Net.Activates.Send(t, Activate{g.Epoch, g.Peer, g.Held})
	}
}

func (s *State) applyOnAdmissionAlone(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; g.needWrite(t) {
		model.Dec(&g.Proposed.Writes)
		model.Inc(&g.Held)
		model.Inc(&s.Written)
	}
}

func (s *State) announceOnProposal(t *model.Step, m Activate) {
	s.ProposeActivation(t, m)
	s.Net.Discards.Send(t, Discard{m.Epoch, s.Groups[m.To].Peer})
}

func (s *State) forgetFence(t *model.Step, id GroupID) {
	if s.ChangeLeader(t, id); s.Groups[id].Phase == Fenced {
		s.Groups[id].Phase = Sending
	}
}
