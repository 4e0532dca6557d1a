package takeover

import "github.com/handoff-protocols/handoff/model"

// StartSending commits the source's part in a move. The snapshot holds the writes so far.
func (s *State) StartSending(t *model.Step, m Order) {
	if g := &s.Groups[m.Source]; t.Need("the move is new to the group", m.Epoch > g.Epoch) {
		g.become(Sending, m.Epoch, g.Held)
		g.Peer, g.Backlog, g.Base = m.Destination, m.Backlog, g.Held
		g.restartStream()
	}
}

// SendSnapshot sends the snapshot, or a piece of it, again and again.
func (s *State) SendSnapshot(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; g.needSource(t) {
		s.Net.Snapshots.Send(t, Snapshot{g.Epoch, id, g.Peer, g.Base})
	}
}

// Take moves the cursor over some mutations and leaves it to a background reader to fetch them.
func (s *State) Take(t *model.Step, through Position) {
	if g := &s.Groups[through.Group]; g.needSource(t) &&
		t.Need("the mutations are committed and not yet taken", g.Stream.Taken < through.Sequence && through.Sequence <= g.Held) {
		g.Stream.Taken = through.Sequence
	}
}

// Enqueue queues mutations that the reader has fetched.
func (s *State) Enqueue(t *model.Step, through Position) {
	stream := &s.Groups[through.Group].Stream
	if t.Need("the reader holds the mutations", stream.Queued < through.Sequence && through.Sequence <= stream.Taken) {
		stream.Queued = through.Sequence
	}
}

// SendMutations sends what is queued, again and again until it is acknowledged.
func (s *State) SendMutations(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("mutations are queued", g.Stream.Acked < g.Stream.Queued) {
		s.Net.Mutations.Send(t, Mutation{g.Epoch, g.Peer, g.Stream.Queued})
	}
}

// HearProgress drops acknowledged mutations from the queue. A new leader may learn that the
// destination is ahead of its cursor.
func (s *State) HearProgress(t *model.Step, m Progress) {
	if g := &s.Groups[m.To]; g.needSource(t) && g.inMove(t, m.Epoch) {
		old := g.Stream
		g.Stream = Stream{max(old.Taken, m.Held), max(old.Queued, m.Held), max(old.Acked, m.Held), max(old.Heard, m.Phase)}
	}
}

// SendPend asks the destination to park requests. An implementation waits until the backlog is
// small, but no rule depends on that: it may grow again, and the fence checks it anew.
func (s *State) SendPend(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("the destination has the snapshot", g.Stream.Heard >= Following) {
		s.Net.Pends.Send(t, Pend{g.Epoch, g.Peer})
	}
}

// ProposeFence puts a fence in the log. Writes that are already there count as backlog, so the
// fence says how many may come before it.
func (s *State) ProposeFence(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("the source still serves", g.Phase == Sending) &&
		t.Need("the destination is pending", g.Stream.Heard == Pending) {
		g.Proposed.Fence = true
		g.Proposed.FenceUpTo = max(g.Proposed.FenceUpTo, model.Plus(g.Stream.Acked, Sequence(g.Backlog)))
	}
}

// Fence commits the fence. The source stops serving, and what it holds is final.
func (s *State) Fence(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("a fence is proposed", g.Proposed.Fence) &&
		t.Need("the backlog is small", g.Held <= g.Proposed.FenceUpTo) {
		g.Phase, g.Proposed = Fenced, Proposals{Writes: g.Proposed.Writes}
	}
}

// SendActivate hands over once every stage of the stream is empty, again and again.
func (s *State) SendActivate(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("the source is fenced", g.Phase == Fenced) &&
		t.Need("the cursor is at the end", g.Stream.Taken == g.Held) &&
		t.Need("the reader has queued all that it took", g.Stream.Queued == g.Stream.Taken) &&
		t.Need("the queue is empty", g.Stream.Acked == g.Stream.Queued) {
		s.Net.Activates.Send(t, Activate{g.Epoch, g.Peer, g.Held})
	}
}

// Abandon gives up a move before the fence. It takes the move's epoch even if the order has not
// come yet, so that a late order is ignored.
func (s *State) Abandon(t *model.Step, m Cancel) {
	g := &s.Groups[m.Source]
	if t.Need("the move is new to the group, or open", m.Epoch > g.Epoch || m.Epoch == g.Epoch && g.isSource()) &&
		t.Need("the source is not fenced", g.Phase != Fenced) {
		g.become(Serving, m.Epoch, g.Held)
	}
}

// Resume serves again, because the destination never will.
func (s *State) Resume(t *model.Step, m Refusal) {
	if g := &s.Groups[m.To]; g.needSource(t) && g.inMove(t, m.Epoch) {
		g.become(Serving, g.Epoch, g.Held)
	}
}

// Delete drops a spare copy: the source's after a move, or the destination's after an abort.
func (s *State) Delete(t *model.Step, m Discard) {
	if g := &s.Groups[m.To]; t.Need("the group has a copy", g.Phase != Absent) &&
		t.Need("the group has joined no later move", g.Epoch <= m.Epoch) {
		g.become(Absent, g.Epoch, 0)
	}
}

func (g *Group) needSource(t *model.Step) bool {
	return t.Need("the group is a source", g.isSource())
}

func (g *Group) restartStream() { g.Stream = Stream{Taken: g.Base, Queued: g.Base, Acked: g.Base} }
