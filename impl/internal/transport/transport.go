// Package transport carries one-way messages between named processes, over gRPC
// streams with mutual TLS 1.3.
//
// A frame may be lost. Frames to one peer keep their order while its connection
// lasts. An endpoint sends to a member on the connection that it dialed itself,
// so two members that talk both ways share two connections. It sends to a client
// on the connection that the client dialed.
//
// The caller makes an [Endpoint] with [New], gives it a handler with
// [Endpoint.Start], teaches it addresses with [Endpoint.Learn], and at last
// calls [Endpoint.Close].
package transport

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/handoff-protocols/handoff/impl/credentials"
)

// The largest frames, by who sends them.
const (
	MaxClientFrame = 2 << 20 // clients and administrators
	MaxMemberFrame = 16 << 20
)

// Config describes an endpoint. Only Credential is required.
type Config struct {
	Credential *credentials.Credential

	// Listen is where a member listens, as host:port. Without a host (":7000")
	// it is loopback; port 0 picks a free one. If empty, nothing listens.
	Listen string
	// Advertise is the address announced to peers. The default is the
	// listener's; for a wildcard host, peers take the one they were dialed from.
	Advertise string

	// Dial opens the raw connection to a member. The default is plain TCP.
	Dial func(ctx context.Context, name, address string) (net.Conn, error)

	Logger *slog.Logger // the default discards
	Limits Limits
}

// Limits bound what peers can cost. A zero field means its default.
type Limits struct {
	MemberQueue  int // bytes waiting for one member: 64 MiB
	ClientQueue  int // bytes waiting for one client or administrator: 8 MiB
	ClientQueues int // bytes waiting for all of those together: 256 MiB
	// Connections bounds those accepted from each role, counted apart so that
	// no role can crowd out another: 4096.
	Connections int
	// Handshakes bounds the connections not yet admitted. One more closes the
	// oldest: 1024.
	Handshakes int
	// HandshakeTime is the time from dialing to admission: 5 s.
	HandshakeTime time.Duration
	// Silence is how long a peer may send nothing, not even a keepalive, and
	// how long a client may leave its replies unread: 5 s.
	Silence time.Duration
}

func (l Limits) withDefaults() Limits {
	return Limits{
		MemberQueue:   cmp.Or(l.MemberQueue, 64<<20),
		ClientQueue:   cmp.Or(l.ClientQueue, 8<<20),
		ClientQueues:  cmp.Or(l.ClientQueues, 256<<20),
		Connections:   cmp.Or(l.Connections, 4096),
		Handshakes:    cmp.Or(l.Handshakes, 1024),
		HandshakeTime: cmp.Or(l.HandshakeTime, 5*time.Second),
		Silence:       cmp.Or(l.Silence, 5*time.Second),
	}
}

// A Peer is the authenticated other end of a connection.
type Peer struct {
	// Name is where to send replies. A member's is the name in its certificate.
	// A peer with no listener gets one that holds a '#' and is never used again.
	Name               string
	credentials.Holder        // its Identity and Expiry
	Conn               uint64 // numbers this endpoint's connections, from 1
}

// A Kind says what an [Event] reports.
type Kind uint8

// Each connection yields Opened, any number of Received, then Closed. What
// was still queued for it is dropped before Closed is reported.
const (
	Opened Kind = iota + 1
	Received
	Closed
	Unreachable // a dial failed and the queued frames were dropped; of Peer, only Name is set
)

// String returns the kind in lower case.
func (k Kind) String() string {
	return [...]string{"none", "opened", "received", "closed", "unreachable"}[k]
}

// An Event is what the handler is told.
type Event struct {
	Kind Kind
	Peer Peer
	// Frames is the batch that was Received. The handler may keep it. The
	// frames share one allocation, so copy a small one that is kept for long.
	Frames [][]byte
	Err    error // the cause of Closed or Unreachable
}

// Causes of [Unreachable], for [errors.Is]. Any other cause, such as a time-out,
// says nothing about the peer.
var (
	// ErrRefused means that nothing listens at the address: the process is dead.
	ErrRefused = errors.New("connection refused")
	// ErrRejected means that one side does not accept the other's credential.
	ErrRejected = errors.New("credential rejected")
	// ErrWrongPeer means that someone else of this cluster has the address.
	ErrWrongPeer = errors.New("wrong peer")
	// ErrBusy means that the peer is at its limit of connections.
	ErrBusy = errors.New("too many connections")
)

// Causes of [Closed] that are this endpoint's decision, besides [ErrRejected].
var (
	ErrSilent     = errors.New("the peer fell silent")
	ErrNotReading = errors.New("the client does not read its replies")
)

func maxFrameFrom(role credentials.Role) int {
	if role.IsMember() {
		return MaxMemberFrame
	}
	return MaxClientFrame
}
