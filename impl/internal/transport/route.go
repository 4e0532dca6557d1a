package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"

	"github.com/handoff-protocols/handoff/impl/core"
)

var redialDelays = core.Delays{Min: 4 * time.Millisecond, Max: time.Second}

// probeDials is how often a member is dialed after a break with nothing to send.
// Once is too few: a dying process may close its connections before its listener.
const probeDials = 4

// A route leads to one member. Its goroutine lives while there is a connection
// or a reason to dial.
type route struct {
	*Endpoint
	name  string
	out   *outbox
	hurry signal // cuts the back-off short

	// Used by the goroutine alone.
	backoff core.Backoff
	breaks  *rate.Limiter // how many breaks may be followed by a dial at once

	state   sync.Mutex
	address string
	active  bool // the goroutine runs
	probes  int
	abandon context.CancelFunc // ends the latest dial, if it is still under way
}

func newRoute(e *Endpoint, name, address string) *route {
	return &route{
		Endpoint: e,
		name:     name,
		address:  address,
		out:      newOutbox(e.limits.MemberQueue),
		hurry:    newSignal(),
		breaks:   rate.NewLimiter(rate.Every(redialDelays.Max), 5),
		abandon:  func() {},
	}
}

func (r *route) send(frame []byte) bool {
	r.state.Lock()
	defer r.state.Unlock()
	if r.address == "" || !r.out.push(frame) {
		return false
	}
	r.activate()
	return true
}

// probe finds out whether the member is alive, unless it is connected.
func (r *route) probe() {
	r.state.Lock()
	defer r.state.Unlock()
	r.probes = probeDials
	r.activate()
}

func (r *route) stopProbing() {
	r.state.Lock()
	defer r.state.Unlock()
	r.probes = 0
}

func (r *route) activate() {
	if !r.active {
		r.active = true
		r.spawn(r.maintain)
	}
}

func (r *route) setAddress(address string) {
	r.state.Lock()
	defer r.state.Unlock()
	if address != r.address {
		r.address = address
		r.abandon()
		r.hurry.raise()
	}
}

func (r *route) currentAddress() string {
	r.state.Lock()
	defer r.state.Unlock()
	return r.address
}

func (r *route) maintain() {
	select {
	case <-r.started:
	case <-r.ctx.Done():
	}
	for {
		ctx, address := r.nextDial()
		if address == "" {
			return
		}
		l, client, err := r.dial(ctx, address)
		switch {
		case err == nil:
			r.carry(l, client)
		case address == r.currentAddress():
			r.fail(fmt.Errorf("%s at %s: %w", r.name, address, err))
		}
	}
}

// nextDial returns the address to dial. If it is empty, the goroutine must end.
func (r *route) nextDial() (context.Context, string) {
	r.state.Lock()
	defer r.state.Unlock()
	r.abandon()
	if r.ctx.Err() != nil || r.address == "" || r.probes == 0 && r.out.empty() {
		r.active = false
		return nil, ""
	}
	r.probes = max(0, r.probes-1)
	r.hurry.lower()
	ctx, cancel := context.WithTimeout(r.ctx, r.limits.HandshakeTime)
	r.abandon = cancel
	return ctx, r.address
}

// dial returns an admitted link, and the client to close after it.
func (r *route) dial(ctx context.Context, address string) (*link, *grpc.ClientConn, error) {
	raw, err := r.dialRaw(ctx, r.name, address)
	if isRefusal(err) {
		return nil, nil, ErrRefused
	}
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	l, client, err := r.greet(raw)
	if !stop() {
		err = fmt.Errorf("no handshake within %v: %w", r.limits.HandshakeTime, ctx.Err())
	}
	if err != nil {
		raw.Close()
		if client != nil {
			client.Close()
		}
		return nil, nil, err
	}
	return l, client, nil
}

// greet does both handshakes. It may return a client along with an error.
func (r *route) greet(raw net.Conn) (*link, *grpc.ClientConn, error) {
	s, err := secureDialed(raw, r.Credential(), r.name)
	if err != nil {
		return nil, nil, err
	}
	client, err := newClient(s)
	if err != nil {
		return nil, nil, err
	}
	st, err := openStream(r.ctx, client, r.advertised)
	if err != nil {
		return nil, client, err
	}
	return r.newLink(r.name, s, st, r.out), client, nil
}

func (r *route) carry(l *link, client *grpc.ClientConn) {
	r.backoff.Reset()
	r.run(l)
	l.socket.Close()
	client.Close()
	r.probe()
	r.pause(r.breaks.Reserve().Delay())
}

func (r *route) fail(cause error) {
	r.discard(r.out)
	if errors.Is(cause, ErrRefused) || errors.Is(cause, ErrRejected) {
		r.stopProbing()
	}
	delay := r.backoff.Next(redialDelays)
	if delay == redialDelays.Min {
		r.warn("cannot reach a member", "cause", cause)
	}
	r.emit(Event{Kind: Unreachable, Peer: Peer{Name: r.name}, Err: cause})
	r.pause(delay/2 + rand.N(delay/2))
}

func (r *route) pause(d time.Duration) {
	select {
	case <-time.After(min(d, redialDelays.Max)):
	case <-r.hurry:
	case <-r.ctx.Done():
	}
}

func isRefusal(err error) bool {
	const windowsRefusal = syscall.Errno(10061) // WSAECONNREFUSED
	return errors.Is(err, syscall.ECONNREFUSED) || runtime.GOOS == "windows" && errors.Is(err, windowsRefusal)
}
