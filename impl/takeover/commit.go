package takeover

import "slices"

// commit makes the change that a wanted message asks for. It runs on every replica.
func (t turn) commit(m Message) {
	switch self := t.group.id; m.Kind {
	case Assign:
		t.committed("Adopt", to(self))
		t.save(Record{Phase: Serving, Move: m.Move, Held: afterWrites(0)}, Update{})
	case Order:
		t.committed("StartSending", epoch(m.Move), source(m.Move), destination(m.Move), backlog(m.Move))
		t.save(Record{Phase: Sending, Move: m.Move, Held: t.Held, Base: t.Held.Sequence}, Update{})
	case Cancel:
		t.commitCancel(m.Move)
	case Stream:
		t.commitBatch(m.Move, m.Batch)
	case Pend:
		t.committed("BecomePending", epoch(m.Move), to(self))
		t.enter(Pending)
	case Fence:
		t.committed("Fence", t.self())
		t.enter(Fenced)
	case Activate:
		t.committed("Activate", t.self())
		t.enter(Serving)
	case Refusal:
		t.committed("Resume", epoch(m.Move), to(self))
		t.serveAgain(m.Move)
	case Discard:
		t.committed("Delete", epoch(m.Move), to(self))
		t.erase(Absent, t.Move)
	}
	if !t.Phase.IsSource() {
		t.stream = nil
	}
	if t.group.leading {
		if m.Kind == Order {
			t.startStream()
		}
		t.resetTimer()
	}
}

func (t turn) commitCancel(move Move) {
	if move.Source == t.group.id {
		t.committed("Abandon", epoch(move), source(move), destination(move))
		t.serveAgain(move)
	} else {
		t.committed("Refuse", epoch(move), source(move), destination(move))
		t.erase(Refused, move)
	}
}

// commitBatch adds a batch to the copy, unless something before it is missing.
func (t turn) commitBatch(move Move, batch Batch) {
	if move.Epoch > t.Move.Epoch {
		if batch.From != (Position{}) {
			return
		}
		t.committed("StartCopying", epoch(move), from(move.Source), to(move.Destination), base(batch.Base))
		t.erase(Receiving, move)
	}
	if t.Held.before(batch.From) {
		return
	}
	if !batch.From.Copied && batch.To.Copied {
		t.committed("InstallSnapshot", epoch(move), from(move.Source), to(move.Destination), base(batch.Base))
	}
	items := slices.Clip(batch.Items)
	for _, mutation := range batch.Mutations {
		if mutation.Sequence > t.Held.Sequence {
			t.committed("ApplyMutation", epoch(move), to(move.Destination), sequence(mutation.Sequence))
			items = append(items, mutation.Items...)
		}
	}
	t.save(Record{Phase: t.Phase, Move: move, Held: batch.To}, Update{Items: items})
}

func (t turn) enter(phase Phase) {
	t.Phase = phase
	t.save(t.Record, Update{})
}

func (t turn) serveAgain(move Move) {
	t.save(Record{Phase: Serving, Move: move, Held: t.Held}, Update{EraseLog: true})
}

func (t turn) erase(phase Phase, move Move) {
	t.save(Record{Phase: phase, Move: move}, Update{EraseItems: true, EraseLog: true})
}

// save is the one way to change a record.
func (t turn) save(record Record, update Update) {
	t.Record, update.Record, update.Shard = record, record, t.name
	t.fx.Store = append(t.fx.Store, update)
}
