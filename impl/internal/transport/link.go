package transport

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A stream is either end of the gRPC call.
type stream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

// A link is an admitted connection.
type link struct {
	peer      Peer
	socket    *socket
	stream    stream
	out       *outbox // stays empty where the peer is a member that dialed
	keepalive signal
	ctx       context.Context // its cause is why the link ended
	end       context.CancelCauseFunc

	handling atomic.Bool // the handler is running, so nothing is being read
	// Rounds of the patrol since the current write began, plus one; else zero.
	writing atomic.Int32
}

func (e *Endpoint) newLink(name string, s *socket, st stream, out *outbox) *link {
	l := &link{
		peer:      Peer{Name: name, Holder: s.holder, Conn: e.lastConn.Add(1)},
		socket:    s,
		stream:    st,
		out:       out,
		keepalive: newSignal(),
	}
	l.ctx, l.end = context.WithCancelCause(context.Background())
	return l
}

// close ends the link at once, whatever it is waiting for.
func (l *link) close(cause error) {
	l.end(cause)
	l.socket.Close()
}

// run carries frames both ways until the link ends.
func (e *Endpoint) run(l *link) {
	e.track(l)
	defer context.AfterFunc(e.ctx, func() { l.close(net.ErrClosed) })()
	if e.Credential() != l.socket.verifier {
		e.reverify(l) // a reload overtook the handshake
	}
	var writer sync.WaitGroup
	writer.Go(func() { e.write(l) })
	e.deliver(l, Event{Kind: Opened, Peer: l.peer})
	l.end(e.read(l))
	writer.Wait()
	e.untrack(l)
	e.discard(l.out)
	e.emit(Event{Kind: Closed, Peer: l.peer, Err: context.Cause(l.ctx)})
}

func (e *Endpoint) read(l *link) error {
	batch := incoming{maxFrame: maxFrameFrom(l.peer.Identity.Role)}
	for {
		if err := l.stream.RecvMsg(&batch); err != nil || l.ctx.Err() != nil {
			return explainBreak(err)
		}
		if len(batch.frames) > 0 {
			e.counters.countBatch(len(batch.frames), batch.bytes)
			e.deliver(l, Event{Kind: Received, Peer: l.peer, Frames: batch.frames})
			batch.frames = nil
		}
	}
}

func (e *Endpoint) deliver(l *link, event Event) {
	l.handling.Store(true)
	e.emit(event)
	l.handling.Store(false)
}

// write sends until the link ends. If a write fails, the reader learns why.
func (e *Endpoint) write(l *link) {
	var batch outgoing
	for l.ctx.Err() == nil {
		if batch = l.out.pop(); batch.frames > 0 {
			e.counters.bytesSent.Add(uint64(len(*batch.data)))
		} else {
			select {
			case <-l.keepalive:
			case <-l.out.ready:
				continue
			case <-l.ctx.Done():
				return
			}
		}
		l.writing.Store(1)
		if l.stream.SendMsg(&batch) != nil {
			return
		}
		l.writing.Store(0)
	}
}

func (e *Endpoint) track(l *link) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.links[l] = struct{}{}
	if l.isCaller() {
		e.callers[l.peer.Name] = l.out
	}
}

func (e *Endpoint) untrack(l *link) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.links, l)
	if l.isCaller() {
		delete(e.callers, l.peer.Name)
	}
}

// isCaller reports whether the peer has no listener, and so a name for this link only.
func (l *link) isCaller() bool { return l.peer.Name != l.peer.Identity.Name }

func (e *Endpoint) openLinks() []*link {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Collect(maps.Keys(e.links))
}

// patrolRounds is the number of rounds in Limits.Silence. Counting rounds rather
// than time keeps a process that was paused from blaming its peers.
const patrolRounds = 5

// patrol sends keepalives and closes links that are silent, stuck or expired.
// gRPC's own keepalive will not let a dialer ping more often than every 10 s.
func (e *Endpoint) patrol() {
	ticker := time.NewTicker(e.limits.Silence / patrolRounds)
	defer ticker.Stop()
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-ticker.C:
		}
		for _, l := range e.openLinks() {
			l.keepalive.raise()
			if err := l.inspect(); err != nil {
				e.cutOff(l, err)
			}
		}
	}
}

// inspect counts one round against the link, and returns a reason to close it.
func (l *link) inspect() error {
	if l.handling.Load() {
		l.socket.quiet.Store(0) // back-pressure holds up the peer's keepalives too
	}
	if rounds := l.writing.Load(); rounds > 0 {
		l.writing.CompareAndSwap(rounds, rounds+1)
	}
	switch {
	case time.Now().After(l.peer.Expiry):
		return fmt.Errorf("%w: the certificate of %v has expired", ErrRejected, l.peer.Identity)
	case l.socket.quiet.Add(1) > patrolRounds:
		return ErrSilent
	case l.writing.Load() > patrolRounds+1 && !l.peer.Identity.Role.IsMember():
		return ErrNotReading
	default:
		return nil
	}
}

func (e *Endpoint) reverify(l *link) {
	if _, err := e.Credential().Verify(l.socket.ConnectionState().PeerCertificates); err != nil {
		e.cutOff(l, fmt.Errorf("%w: %v: %w", ErrRejected, l.peer.Identity, err))
	}
}

func (e *Endpoint) cutOff(l *link, cause error) {
	if l.ctx.Err() == nil {
		e.counters.cutOff.Add(1)
		e.warn("closing a connection", "peer", l.peer.Name, "cause", cause)
	}
	l.close(cause)
}
