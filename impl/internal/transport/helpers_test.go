package transport

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/handoff-protocols/handoff/impl/credentials"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience bounds waits for what must happen.
const patience = 20 * time.Second

var (
	m1  = credentials.Identity{Role: credentials.Master, Name: "m1"}
	n1  = credentials.Identity{Role: credentials.Node, Name: "n1", Group: "g1"}
	app = credentials.Identity{Role: credentials.Client, Name: "app"}
	ops = credentials.Identity{Role: credentials.Admin, Name: "ops"}

	authority = must(credentials.NewAuthority())
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func issue(id credentials.Identity) *credentials.Credential { return must(authority.Issue(id, 0)) }

// A process is an endpoint whose handler blocks until the test has taken enough events.
type process struct {
	*Endpoint
	t      testing.TB
	events chan Event
}

// launch makes members listen on loopback, unless the configuration says where.
func launch(t testing.TB, config Config) *process {
	if config.Listen == "" && config.Credential.Identity().Role.IsMember() {
		config.Listen = ":0"
	}
	p := &process{must(New(config)), t, make(chan Event, 16)}
	p.Start(func(event Event) {
		select {
		case p.events <- event:
		case <-p.ctx.Done():
		}
	})
	t.Cleanup(p.Close)
	return p
}

func start(t testing.TB, id credentials.Identity) *process {
	return launch(t, Config{Credential: issue(id)})
}

// await returns the next event of a kind, and passes over the others.
func (p *process) await(kind Kind) Event {
	p.t.Helper()
	for timeout := time.After(patience); ; {
		select {
		case event := <-p.events:
			if event.Kind == kind {
				return event
			}
		case <-timeout:
			p.t.Fatalf("%v saw no %v event", p.Credential().Identity(), kind)
		}
	}
}

func (p *process) expect(kind Kind, causes ...error) {
	p.t.Helper()
	err := p.await(kind).Err
	for _, cause := range causes {
		if !errors.Is(err, cause) {
			p.t.Fatalf("%v: got %v, want %v", kind, err, cause)
		}
	}
}

func (p *process) call(server *process, frame string) {
	p.t.Helper()
	name := server.Credential().Identity().Name
	p.Learn(name, server.Addr())
	if !p.Send(name, []byte(frame)) {
		p.t.Fatalf("Send to %s was refused", name)
	}
}

// reach checks that a frame gets to the server next, and returns the server's view of p.
func (p *process) reach(server *process) Peer {
	p.t.Helper()
	p.call(server, "hello")
	event := server.await(Received)
	if got := string(event.Frames[0]); got != "hello" {
		p.t.Fatalf("got %.20q", got)
	}
	return event.Peer
}

func (p *process) expectNoConnections() {
	p.t.Helper()
	if opened := p.lastConn.Load(); opened > 0 {
		p.t.Errorf("%d connections were admitted", opened)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw that %s", what)
		}
	}
}

// A cable is a dial hook whose connections lose everything once it is cut.
type cable struct{ cut atomic.Bool }

func (c *cable) dial(ctx context.Context, name, address string) (net.Conn, error) {
	conn, err := dialTCP(ctx, name, address)
	return cabled{conn, c}, err
}

type cabled struct {
	net.Conn
	*cable
}

func (c cabled) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); !c.cut.Load() || errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		time.Sleep(time.Millisecond)
	}
}

func (c cabled) Write(p []byte) (int, error) {
	if c.cut.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c cabled) Close() error {
	if c.cut.Load() {
		// Stops reads, and tells the other side nothing.
		return c.SetReadDeadline(time.Now())
	}
	return c.Conn.Close()
}

// Addr returns the address that the endpoint announces, or "" if it does not listen.
func (e *Endpoint) Addr() string { return e.advertised }

// Address returns the address known for a member, or "".
func (e *Endpoint) Address(name string) string {
	if r := e.knownRoute(name); r != nil {
		return r.currentAddress()
	}
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.unused[name]
}

func (e *Endpoint) knownRoute(name string) *route {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.routes[name]
}
