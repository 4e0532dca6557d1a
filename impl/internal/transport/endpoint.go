package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
)

// An Endpoint is one process's end of the network. It is safe for concurrent use.
type Endpoint struct {
	credential atomic.Pointer[credentials.Credential]
	limits     Limits
	maxFrame   int
	dialRaw    func(ctx context.Context, name, address string) (net.Conn, error)
	listener   net.Listener // or nil
	advertised string
	instance   string // keeps callers' names apart across endpoints and restarts

	handle   func(Event)
	started  chan struct{}
	ctx      context.Context // ends with Close
	cancel   context.CancelFunc
	running  sync.WaitGroup
	lastConn atomic.Uint64
	counters counters
	log      *slog.Logger
	warnings *rate.Limiter

	mu       sync.RWMutex // taken after a route's
	routes   map[string]*route
	unused   map[string]string  // the addresses of members that have no route yet
	callers  map[string]*outbox // of peers with no listener
	links    map[*link]struct{}
	accepted map[credentials.Role]int
}

// New makes an endpoint and binds its listener. Nothing is accepted or dialed
// until [Endpoint.Start].
func New(config Config) (*Endpoint, error) {
	listener, err := config.listen()
	if err != nil {
		return nil, err
	}
	e := &Endpoint{
		limits:   config.Limits.withDefaults(),
		maxFrame: maxFrameFrom(config.Credential.Identity().Role),
		dialRaw:  config.Dial,
		listener: listener,
		instance: rand.Text()[:10],
		started:  make(chan struct{}),
		log:      cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		warnings: rate.NewLimiter(rate.Every(time.Second), 10),
		routes:   map[string]*route{},
		unused:   map[string]string{},
		callers:  map[string]*outbox{},
		links:    map[*link]struct{}{},
		accepted: map[credentials.Role]int{},
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.credential.Store(config.Credential)
	if e.dialRaw == nil {
		e.dialRaw = dialTCP
	}
	if listener != nil {
		e.advertised = cmp.Or(config.Advertise, listener.Addr().String())
	}
	return e, nil
}

// listen checks the configuration and returns its listener, if it has one.
func (c Config) listen() (net.Listener, error) {
	if c.Credential == nil {
		return nil, errors.New("an endpoint needs a credential")
	}
	if c.Listen == "" {
		return nil, nil
	}
	if id := c.Credential.Identity(); !id.Role.IsMember() {
		return nil, fmt.Errorf("%v cannot listen: that takes a master's or a node's credential", id)
	}
	if c.Advertise != "" {
		if _, _, err := api.SplitAddress(c.Advertise); err != nil {
			return nil, err
		}
	}
	return Listen(c.Listen)
}

// Listen listens at host:port, which is on loopback if it has no host.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("listening: %w", err)
	}
	return net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}

// Start begins to accept and dial. Call it once.
//
// The handler is called in order for one connection, and concurrently for
// several. While it blocks, that connection is not read, which in time fills
// the sender's queue. It may call any method but Close.
func (e *Endpoint) Start(handle func(Event)) {
	e.handle = handle
	close(e.started)
	e.spawn(e.patrol)
	if e.listener != nil {
		e.spawn(e.serve)
	}
}

// Send queues a copy of frame and dials if need be. It never blocks. It returns
// false if the name is unknown, the peer's queue is full, the frame is too
// large or the endpoint is closed. True is no promise of delivery.
func (e *Endpoint) Send(to string, frame []byte) bool {
	queued := e.enqueue(to, frame)
	if !queued {
		e.counters.refused.Add(1)
	}
	return queued
}

func (e *Endpoint) enqueue(to string, frame []byte) bool {
	if len(frame) > e.maxFrame {
		e.warn("frame too large to send", "peer", to, "bytes", len(frame), "limit", e.maxFrame)
		return false
	}
	e.mu.RLock()
	member, caller := e.routes[to], e.callers[to]
	queued := caller != nil && e.ctx.Err() == nil && caller.push(frame) // under the lock, or its pool could lose the room for good
	first := member == nil && e.unused[to] != ""
	e.mu.RUnlock()
	if first {
		member = e.routeTo(to)
	}
	return queued || member != nil && e.ctx.Err() == nil && member.send(frame)
}

// Learn sets or replaces a member's address. A connection to the old address
// stays in use while it lasts; a dial to it is abandoned.
func (e *Endpoint) Learn(name, address string) {
	e.mu.Lock()
	r := e.routes[name]
	if r == nil {
		e.unused[name] = address
	}
	e.mu.Unlock()
	if r != nil {
		r.setAddress(address)
	}
}

// Credential returns the credential in use.
func (e *Endpoint) Credential() *credentials.Credential { return e.credential.Load() }

// Reload switches to another credential of the same identity, and closes the
// connections of peers that it does not trust.
func (e *Endpoint) Reload(credential *credentials.Credential) error {
	if have, got := e.Credential().Identity(), credential.Identity(); got != have {
		return fmt.Errorf("the new credential is for %v, but this process is %v", got, have)
	}
	e.credential.Store(credential)
	for _, l := range e.openLinks() {
		e.reverify(l)
	}
	return nil
}

// Close drops what is queued, closes every connection and waits for running
// calls of the handler, which must not block for ever. It reports no events.
func (e *Endpoint) Close() {
	e.mu.Lock()
	if e.listener != nil {
		// First, so that peers that redial at once are refused.
		e.listener.Close()
	}
	e.cancel()
	e.mu.Unlock()
	e.running.Wait()
}

// spawn runs f in a goroutine that Close waits for, unless Close has begun.
func (e *Endpoint) spawn(f func()) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.ctx.Err() == nil {
		e.running.Go(f)
	}
}

func (e *Endpoint) emit(event Event) {
	if e.ctx.Err() == nil {
		e.handle(event)
	}
}

// warn logs what a peer can cause, at a bounded rate.
func (e *Endpoint) warn(message string, args ...any) {
	if e.ctx.Err() == nil && e.warnings.Allow() {
		e.log.Warn(message, args...)
	}
}

func (e *Endpoint) discard(out *outbox) { e.counters.dropped.Add(uint64(out.clear())) }

func (e *Endpoint) routeTo(name string) *route {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.routes[name] == nil {
		e.routes[name] = newRoute(e, name, e.unused[name])
		delete(e.unused, name)
	}
	return e.routes[name]
}
