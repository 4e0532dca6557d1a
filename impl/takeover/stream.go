package takeover

import "slices"

// stream is what the leader of a source holds in memory. A new leader starts from the beginning and
// skips ahead when the destination says what it has.
type stream struct {
	taken   uint64   // the mutations up to here have been handed to the reader
	loading *Load    // the read under way
	queued  Position // everything before it has been queued, or is known to have arrived
	queue   []Batch  // sent, and not yet acknowledged
	acked   Position

	pending bool // the destination parks requests
	asked   Kind // the latest of Pend, Fence and Activate to have gone out

	ceiling uint64 // writes wait while the backlog is this large
	holding bool   // writes wait for the fence
}

func (t turn) startStream() {
	t.stream = &stream{taken: t.Base, ceiling: t.group.config.MaxLog}
	t.advance()
}

// backlog is the number of writes since the start of the move that are not known to have arrived.
func (t turn) backlog() uint64 { return t.Held.Sequence - max(t.stream.acked.Sequence, t.Base) }

// advance does whatever the shard's state now allows.
func (t turn) advance() {
	if t.stream != nil {
		t.load()
		t.handOver()
	}
	t.wake()
}

// load starts the next read from the store, if there is anything to read and room to queue it.
func (t turn) load() {
	s := t.stream
	if s.loading != nil || len(s.queue) >= t.group.config.Window || s.queued == t.Held {
		return
	}
	load := Load{Shard: t.name, Epoch: t.Move.Epoch, From: s.queued, Bytes: t.group.config.BatchBytes}
	if s.queued.Copied {
		if s.taken < t.Held.Sequence {
			s.taken = t.Held.Sequence
			t.local("Take", t.self(), sequence(s.taken))
		}
		load.Through = s.taken
	}
	s.loading = &load
	t.fx.Loads = append(t.fx.Loads, load)
}

// LoadedItems ends a Load of part of a snapshot. More says that the store has larger keys.
func (g *Group) LoadedItems(load Load, items []Item, more bool, fx *Effects) {
	t := g.turn(load.Shard, fx)
	batch := Batch{From: load.From, To: afterWrites(t.Base), Items: items}
	if more {
		batch.To = Position{Key: items[len(items)-1].Key + "\x00"}
	}
	t.enqueue(load, batch)
}

// LoadedMutations ends a Load of mutations.
func (g *Group) LoadedMutations(load Load, mutations []Mutation, fx *Effects) {
	end := afterWrites(load.From.Sequence + uint64(len(mutations)))
	g.turn(load.Shard, fx).enqueue(load, Batch{From: load.From, To: end, Mutations: mutations})
}

func (t turn) enqueue(load Load, batch Batch) {
	s := t.stream
	if s == nil || s.loading == nil || *s.loading != load {
		return
	}
	s.loading = nil
	if s.queued.before(batch.To) {
		if batch.From.Copied {
			t.local("Enqueue", t.self(), sequence(batch.To.Sequence))
		}
		batch.Base = t.Base
		s.queued, s.queue = batch.To, append(s.queue, batch)
		t.sendBatch(batch)
	}
	t.advance()
}

func (t turn) sendBatch(batch Batch) {
	if batch.From.Copied {
		t.local("SendMutations", t.self())
	} else {
		t.local("SendSnapshot", t.self())
	}
	t.send(t.Move.Destination, Message{Kind: Stream, Batch: batch})
}

func (t turn) hearProgress(m Message) {
	s := t.stream
	if s == nil || m.Move.Epoch != t.Move.Epoch || t.Held.before(m.Held) {
		return
	}
	if !s.acked.before(m.Held) && (s.pending || !m.Pending) {
		return
	}
	if m.Held.Copied {
		t.local("HearProgress", epoch(m.Move), to(t.group.id), held(m.Held.Sequence), phase(m.Pending))
	}
	before := t.backlog()
	s.acked, s.pending = later(s.acked, m.Held), s.pending || m.Pending
	s.queued, s.taken = later(s.queued, s.acked), max(s.taken, s.acked.Sequence)
	s.queue = slices.DeleteFunc(s.queue, func(batch Batch) bool { return !s.acked.before(batch.To) })
	t.throttle(before)
	t.resetTimer()
	t.advance()
}

// throttle lets writers take back only half of what the stream has just gained on them, so that the
// backlog shrinks however fast they are.
func (t turn) throttle(backlogBefore uint64) {
	s, gained := t.stream, backlogBefore-t.backlog()
	if gained > 0 {
		ceiling := min(s.ceiling, backlogBefore)
		s.ceiling = max(ceiling-min(ceiling, (gained+1)/2), uint64(t.Move.Backlog), 1)
	}
}

// handOver takes the next step toward activation, once.
func (t turn) handOver() {
	s, next := t.stream, t.nextStep()
	if next == 0 || next == s.asked {
		return
	}
	switch s.asked = next; next {
	case Pend:
		t.local("SendPend", t.self())
		t.send(t.Move.Destination, Message{Kind: Pend})
	case Fence:
		s.holding = true
		t.local("ProposeFence", t.self())
		t.fx.Propose = append(t.fx.Propose, Message{Kind: Fence, Move: t.Move, Sequence: s.acked.Sequence + uint64(t.Move.Backlog)})
	case Activate:
		t.local("SendActivate", t.self())
		t.send(t.Move.Destination, Message{Kind: Activate, Sequence: t.Held.Sequence})
	}
}

func (t turn) nextStep() Kind {
	switch s := t.stream; {
	case t.Phase == Fenced && t.drained():
		return Activate
	case t.Phase == Fenced || !s.acked.Copied || t.backlog() > uint64(t.Move.Backlog):
		return 0
	case !s.pending:
		return Pend
	default:
		return Fence
	}
}

// drained asks the destination's word, not the stages of the pipeline: a batch between two of them
// is in neither.
func (t turn) drained() bool { return t.stream.acked == t.Held }

// resend repeats whatever is unanswered. Writers are not held back for a destination that is silent.
func (t turn) resend() {
	s := t.stream
	for _, batch := range s.queue {
		t.sendBatch(batch)
	}
	s.asked, s.holding, s.ceiling = 0, false, t.group.config.MaxLog
	t.advance()
}
