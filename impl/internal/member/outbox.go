package member

import (
	"time"

	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

type outgoing struct {
	to    string
	frame wire.Frame
}

// keptBodies is the most room that an empty outbox keeps.
const keptBodies = 4 << 20

// Send sends a message at the end of the turn, once the steps that led to it are recorded.
func Send[M any](b *Base, to string, kind wire.Kind, message M) {
	start := len(b.bodies)
	b.bodies = wire.AppendTo(b.bodies, message)
	b.outbox = append(b.outbox, outgoing{to, wire.Frame{Kind: kind, Body: b.bodies[start:]}})
}

// sendRaft sends what is waiting too, so that answers do not wait for the next write to disk.
func (b *Base) sendRaft(to string, message []byte) {
	b.outbox = append(b.outbox, outgoing{to, wire.Frame{Kind: wire.RaftKind, Body: message}})
	b.sendOutbox()
}

func (b *Base) sendOutbox() {
	b.writeLocalSteps()
	if b.Fail(b.Store.Err()); b.err == nil {
		for _, out := range b.outbox {
			out.frame.Clock = b.clock()
			b.frame = out.frame.Append(b.frame[:0])
			b.Net.Send(out.to, b.frame)
		}
	}
	clear(b.outbox)
	if b.outbox, b.bodies = b.outbox[:0], b.bodies[:0]; cap(b.bodies) > keptBodies {
		b.bodies = nil
	}
}

// TransferTime is how long a schema that has been queued for a peer counts against the cap on
// transfers. A few changes take next to none, or a node could not keep up with new tables.
func TransferTime(update bootstrap.Update) time.Duration {
	if update.From == 0 {
		return 20 * time.Millisecond
	}
	return time.Duration(len(update.Changes)) * time.Microsecond
}
