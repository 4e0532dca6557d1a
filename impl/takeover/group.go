package takeover

import (
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/impl/core"
)

// Group is the core of one replica of a replica group.
type Group struct {
	id      core.GroupID
	config  Config
	leading bool
	shards  map[ShardID]*shard
}

// shard is a Record and what the leader holds in memory beside it.
type shard struct {
	Record
	stream  *stream // while leading a source
	waiting bool    // some request has been told to wait
	backoff core.Backoff
}

// NewGroup returns a replica that does not lead, with the records from its store.
func NewGroup(id core.GroupID, config Config, stored map[ShardID]Record) *Group {
	config.Window, config.MaxLog = max(config.Window, 1), max(config.MaxLog, 1)
	g := &Group{id: id, config: config, shards: make(map[ShardID]*shard, len(stored))}
	for name, record := range stored {
		g.shards[name] = &shard{Record: record}
	}
	return g
}

// Record returns what the group has committed about a shard.
func (g *Group) Record(id ShardID) Record { return g.turn(id, nil).Record }

// Lead says that the replica has become the leader. It takes up every open move.
func (g *Group) Lead(fx *Effects) {
	g.leading = true
	for _, id := range slices.Sorted(maps.Keys(g.shards)) {
		t := g.turn(id, fx)
		if t.Phase.IsSource() {
			t.local("ChangeLeader", t.self())
			t.startStream()
		}
		t.resetTimer()
	}
}

// Follow says that the replica no longer leads.
func (g *Group) Follow(fx *Effects) {
	g.leading = false
	for _, id := range slices.Sorted(maps.Keys(g.shards)) {
		t := g.turn(id, fx)
		t.stream = nil
		t.wake()
	}
}

// Receive handles a message from another party.
func (g *Group) Receive(m Message, fx *Effects) {
	if !g.leading || m.To != g.id || m.Kind == Fence {
		return
	}
	switch t := g.turn(m.Move.Shard, fx); {
	case m.Kind == Progress:
		t.hearProgress(m)
	case t.wants(m):
		if m.Kind == Activate {
			t.local("ProposeActivation", epoch(m.Move), to(g.id), final(m.Sequence))
		}
		fx.Propose = append(fx.Propose, m)
	default:
		t.answer(m)
	}
}

// Apply handles a committed entry that the group proposed. Whether it still has any effect is
// decided here, from committed state alone, so every replica decides alike.
func (g *Group) Apply(m Message, fx *Effects) {
	t := g.turn(m.Move.Shard, fx)
	if t.wants(m) {
		g.shards[t.name] = t.shard
		t.commit(m)
	}
	if g.leading {
		t.answer(m)
		t.advance()
	}
}

// Timeout says that a shard's timer has fired.
func (g *Group) Timeout(id ShardID, fx *Effects) {
	t := g.turn(id, fx)
	if !g.leading {
		return
	}
	if t.stream != nil {
		t.resend()
	}
	if t.Phase.maybeSpare() {
		t.send(core.Masters, Message{Kind: Query})
	}
	t.setTimer()
}

// turn is the handling of one input for one shard.
type turn struct {
	*shard
	name  ShardID
	group *Group
	fx    *Effects
}

// turn does not keep a shard that the group has never had, so stray messages cost no memory.
func (g *Group) turn(id ShardID, fx *Effects) turn {
	s := g.shards[id]
	if s == nil {
		s = &shard{}
	}
	return turn{s, id, g, fx}
}

// wants reports whether a message would change what the group has committed.
func (t turn) wants(m Message) bool {
	isNew, isCurrent := m.Move.Epoch > t.Move.Epoch, m.Move.Epoch == t.Move.Epoch
	amSource := m.Move.Source == t.group.id
	switch m.Kind {
	case Assign:
		return t.Move.Epoch == 0
	case Order:
		return amSource && isNew && t.Phase == Serving
	case Cancel:
		if amSource {
			return isNew && t.Phase == Serving || isCurrent && t.Phase == Sending
		}
		return isNew && !t.Phase.Serves() || isCurrent && t.Phase.isDestination()
	case Stream:
		return isNew && !t.Phase.Serves() || isCurrent && t.Phase.isDestination() && t.Held.before(m.Batch.To)
	case Pend:
		return isCurrent && t.Phase == Receiving && t.Held.Copied
	case Fence:
		return isCurrent && t.Phase == Sending && t.Held.Sequence <= m.Sequence
	case Activate:
		return isCurrent && t.Phase == Pending && t.Held.Sequence == m.Sequence
	case Refusal:
		return isCurrent && t.Phase.IsSource()
	case Discard:
		return m.Move.Epoch >= t.Move.Epoch && t.Phase.maybeSpare()
	default:
		return false
	}
}

// answer tells the sender of a message where the group stands in that move.
func (t turn) answer(m Message) {
	if m.Move.Epoch != t.Move.Epoch {
		return
	}
	asksOutcome := m.Kind == Assign || m.Kind == Order || m.Kind == Cancel || m.Kind == Activate || m.Kind == Refusal
	switch {
	case t.Phase == Serving && asksOutcome:
		t.local("SendClaim", t.self())
		t.send(core.Masters, Message{Kind: Claim})
	case t.Phase == Refused && asksOutcome:
		t.local("SendRefusal", t.self())
		t.send(t.Move.Source, Message{Kind: Refusal})
	case t.Phase.isDestination() && (m.Kind == Stream || m.Kind == Pend):
		if t.Held.Copied {
			t.local("SendProgress", t.self())
		}
		t.send(t.Move.Source, Message{Kind: Progress, Held: t.Held, Pending: t.Phase == Pending})
	case t.Phase == Sending && m.Kind == Fence:
		t.stream.asked = 0 // the fence was void: propose another when the backlog is small again
	}
}

func (t turn) send(receiver core.GroupID, m Message) {
	m.From, m.To, m.Move = t.group.id, receiver, t.Move
	t.fx.Send = append(t.fx.Send, m)
}

// setTimer keeps the timer running while the group has a part in an open move.
func (t turn) setTimer() {
	if t.Phase.IsSource() || t.Phase.isDestination() {
		t.fx.SetTimer(t.name, t.backoff.Next(t.group.config.Resend))
	} else {
		t.fx.StopTimer(t.name)
	}
}

// resetTimer follows any sign of progress.
func (t turn) resetTimer() {
	t.backoff.Reset()
	t.setTimer()
}
