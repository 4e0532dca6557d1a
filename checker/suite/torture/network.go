package torture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// network is the proxy on loopback that every connection of a run goes through.
//
// A dialer sends a header with its own name and its target's, and is answered with one byte. The
// proxy dials only the members that it has been told of. It refuses only when the target does, since
// a refusal tells a member that its peer is dead. An obstacle holds bytes back, and the end of a
// connection too, and lets them through when it is lifted.
type network struct {
	listener net.Listener
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu        sync.Mutex
	addresses map[string]string
	obstacles []*obstacle
	links     map[*link]bool
}

// A flow is one direction of a connection.
type flow struct {
	dialer, target string
	back           bool
}

func (f flow) ends() (sender, receiver string) {
	if f.back {
		return f.target, f.dialer
	}
	return f.dialer, f.target
}

// An obstacle holds some flows for a delay or, without one, until it is lifted.
type obstacle struct {
	affects func(flow) bool
	delay   time.Duration
	lifted  chan struct{}
}

// A link is an open connection.
type link struct {
	flow
	cut context.CancelFunc
}

const (
	headerBytes        = 128 // room for two names
	refused, connected = 0, 1
)

// Dial returns the function with which a party reaches members through a run's proxy.
func Dial(proxy, self string) func(ctx context.Context, name, address string) (net.Conn, error) {
	return func(ctx context.Context, name, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", proxy)
		if err != nil {
			return nil, errors.New("the proxy is out of reach: " + err.Error()) // which says nothing of the member
		}
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		answer := make([]byte, 1)
		if _, err = fmt.Fprintf(conn, "%-*s", headerBytes, self+" "+name); err == nil {
			_, err = conn.Read(answer)
		}
		if err == nil && answer[0] == refused {
			err = syscall.ECONNREFUSED
		}
		if err != nil {
			conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

func newNetwork() (*network, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	n := &network{listener: listener, addresses: map[string]string{}, links: map[*link]bool{}}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.running.Go(n.accept)
	return n, nil
}

func (n *network) address() string { return n.listener.Addr().String() }

func (n *network) close() {
	n.cancel()
	n.listener.Close()
	n.running.Wait()
}

func (n *network) learn(name, address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.addresses[name] = address
}

// obstruct sets up an obstacle, and returns the function that lifts it.
func (n *network) obstruct(affects func(flow) bool, delay time.Duration) (lift func()) {
	o := &obstacle{affects, delay, make(chan struct{})}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.obstacles = append(n.obstacles, o)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.obstacles = slices.DeleteFunc(slices.Clone(n.obstacles), func(other *obstacle) bool { return other == o })
		close(o.lifted)
	}
}

// reset closes some of the open connections at both ends, and drops what they hold.
func (n *network) reset(affects func(flow) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for l := range n.links {
		if affects(l.flow) {
			l.cut()
		}
	}
}

func (n *network) accept() {
	for n.ctx.Err() == nil {
		if conn, err := n.listener.Accept(); err == nil {
			n.running.Go(func() { n.serve(conn) })
		} else {
			sleep(n.ctx, 10*time.Millisecond) // it is closed, or out of file descriptors
		}
	}
}

func (n *network) serve(near net.Conn) {
	ctx, cut := context.WithCancel(n.ctx)
	defer cut()
	context.AfterFunc(ctx, func() { near.Close() })
	header := make([]byte, headerBytes)
	if _, err := io.ReadFull(near, header); err != nil {
		return
	}
	dialer, target, _ := strings.Cut(strings.TrimSpace(string(header)), " ")
	out, back := flow{dialer, target, false}, flow{dialer, target, true}
	address, untrack := n.track(&link{out, cut})
	defer untrack()
	if !n.pass(ctx, out) || !n.pass(ctx, back) {
		return
	}
	far, err := dialMember(ctx, address)
	if errors.Is(err, syscall.ECONNREFUSED) {
		_, _ = near.Write([]byte{refused})
	} else if err == nil {
		context.AfterFunc(ctx, func() { far.Close() })
		_, _ = near.Write([]byte{connected}) // if the dialer has given up, carry finds that
		n.running.Go(func() { n.carry(ctx, back, far, near) })
		n.carry(ctx, out, near, far)
	}
}

func dialMember(ctx context.Context, address string) (net.Conn, error) {
	if address == "" {
		return nil, syscall.ECONNREFUSED // nobody of that name has ever listened
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

func (n *network) track(l *link) (address string, untrack func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.links[l] = true
	return n.addresses[l.target], func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.links, l)
	}
}

// carry ignores a failed write: the flow in the other direction brings the news, once it can pass.
func (n *network) carry(ctx context.Context, f flow, from io.Reader, to io.WriteCloser) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		size, err := from.Read(buffer)
		if !n.pass(ctx, f) || err != nil {
			return
		}
		_, _ = to.Write(buffer[:size])
	}
}

// pass waits for the obstacles in a flow's way, and reports whether its connection is still open.
func (n *network) pass(ctx context.Context, f flow) bool {
	n.mu.Lock()
	obstacles := n.obstacles
	n.mu.Unlock()
	for _, o := range obstacles {
		switch {
		case !o.affects(f):
		case o.delay > 0:
			sleep(ctx, o.delay)
		default:
			select {
			case <-ctx.Done():
			case <-o.lifted:
				return n.pass(ctx, f) // another may have been set up meanwhile
			}
		}
	}
	return ctx.Err() == nil
}
