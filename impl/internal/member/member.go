// Package member is what masters and nodes have in common: a replica of their group's log, the
// server side of retry, the directory, and the recording of a history.
//
// Like the cores that it drives, a member has no goroutine, clock or I/O of its own. Its owner
// repeats one turn: [Base.Advance], any inputs, [Base.Flush], and a sleep until [Base.Deadline].
package member

import (
	"cmp"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/replica"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// Env is all that a member takes from outside.
type Env struct {
	Self    folder.Member
	Cluster folder.Config
	// HTTP and PID are passed on to the masters, for operators.
	HTTP string
	PID  int

	Store    storage.Store
	Net      Network
	Random   *rand.Rand
	Log      *slog.Logger
	Recorder *histories.Recorder // nil unless the cluster records
	Tuning   Tuning
}

// Network carries frames to named peers, or loses them.
type Network interface {
	// Send does not keep the frame.
	Send(to string, frame []byte) bool
	Learn(name, address string)
}

// Peer is the authenticated sender of a frame.
type Peer struct {
	Name string // where replies go
	credentials.Holder
}

// Role is what makes a member a master or a node.
type Role interface {
	// Load reads the replicated state from the store, in place of any that is in memory.
	Load()
	// Apply carries out an entry of the log.
	Apply(entry wire.Frame) error
	Lead()
	Follow()
	ReadReady(token uint64)

	// Receive handles a frame from another member.
	Receive(from Peer, frame wire.Frame) error
	// Permit says why a client may not make a request, if it may not.
	Permit(client Peer, request *retry.Request) *wire.Refusal
	// Admit takes on a request that the retry core has passed.
	Admit(request retry.Request)
	// Lost says that a connection to a member has ended.
	Lost(name string)

	// Advance fires the role's timers, and does any work that it has put off.
	Advance()
	Deadline() time.Duration
	// Describe adds the role's part to a report.
	Describe(report *wire.Report)
}

// ErrRemoved stops a member that has left the cluster.
var ErrRemoved = errors.New("this member has been removed from the cluster")

// Base is a member without its role.
type Base struct {
	Env
	Now     time.Duration
	Replica *replica.Replica
	Leading bool
	// Starts counts the member's starts, this one included.
	Starts uint64

	directory
	requests
	journal
	role   Role
	outbox []outgoing
	bodies []byte // of messages in the outbox
	frame  []byte // room for one frame or stored item
	err    error
}

const startsKey = LocalPrefix + "starts"

// Start opens the member's replica and loads its role, which may use the base from then on.
func (b *Base) Start(env Env, role Role, now time.Duration) (err error) {
	env.Tuning.complete()
	buffer := storage.NewBuffer(guardedStore{env.Store, b})
	b.Env, b.role, b.Now = env, role, now
	b.Store = buffer
	b.Replica, err = replica.New(replica.Config{
		Group: env.Self.Group, Name: env.Self.Name, Founders: founders(env),
		Store: buffer, Machine: (*stateMachine)(b), Send: b.sendRaft,
		Rand: env.Random, Logger: env.Log,
		ElectionTimeout: env.Tuning.ElectionTimeout, LogEntries: env.Tuning.LogEntries, ChunkBytes: env.Tuning.ChunkBytes,
	}, now)
	if err != nil {
		return err
	}
	b.Starts, _ = Get[uint64](b, startsKey)
	b.Starts++
	Set(b, startsKey, b.Starts)
	b.Sync()
	b.startJournal()
	b.startRequests()
	b.startDirectory()
	role.Load()
	return b.err
}

func founders(env Env) (names []string) {
	for _, m := range env.Cluster.Members {
		if env.Self.Founder && m.Founder && m.Group == env.Self.Group {
			names = append(names, m.Name)
		}
	}
	return names
}

// Fail stops the member, if err is not nil. Nothing more leaves it.
func (b *Base) Fail(err error) { b.err = cmp.Or(b.err, err) }

// Err returns what has stopped the member, if anything.
func (b *Base) Err() error { return b.err }

// Advance begins a turn.
func (b *Base) Advance(now time.Duration) {
	b.Now = now
	b.Replica.Advance(now)
	b.followLeader()
	b.advanceRequests()
	b.advanceDirectory()
	b.role.Advance()
}

// Receive handles a frame. An error says why it was dropped.
func (b *Base) Receive(from Peer, bytes []byte) error {
	frame, err := wire.ParseFrame(bytes)
	if err != nil {
		return err
	}
	b.observe(frame.Clock)
	switch listing := b.Directory.Find(from.Identity.Name); {
	case !from.Identity.Role.IsMember():
		return b.receiveRequest(from, frame)
	case frame.Kind == wire.RaftKind && GroupOf(from) == b.Self.Group:
		return b.Replica.Receive(from.Identity.Name, frame.Body)
	case frame.Kind == wire.TidingsKind && from.Identity.Role == credentials.Master && (listing == nil || !listing.Removed):
		return b.receiveTidings(from, frame)
	case listing != nil && listing.Removed && frame.Kind != wire.ReportKind && frame.Kind != wire.RegistrationKind:
		return ErrRemoved // it may still be told so
	default:
		return b.role.Receive(from, frame)
	}
}

// ErrForbidden drops a frame that its sender has no right to send.
var ErrForbidden = errors.New("the sender's credential does not allow this message")

// GroupOf returns the group of a member.
func GroupOf(member Peer) string {
	if member.Identity.Role == credentials.Master {
		return api.Masters
	}
	return member.Identity.Group
}

// Closed says that a connection has ended.
func (b *Base) Closed(peer Peer) {
	if peer.Identity.Role.IsMember() {
		b.role.Lost(peer.Identity.Name)
	} else {
		b.forgetCaller(peer.Name)
	}
}

// Refused says that nothing listens at a member's address.
func (b *Base) Refused(name string) { b.Replica.PeerDown(name) }

// Flush ends a turn. If it fails, the process must stop.
func (b *Base) Flush() error {
	if b.err == nil {
		b.Fail(b.Replica.Flush())
	}
	b.followLeader()
	b.sendOutbox()
	return b.err
}

// Deadline returns when the next turn is due, if no input comes first.
func (b *Base) Deadline() time.Duration {
	return min(b.Replica.Deadline(), b.retryTimers.Deadline(), b.nextReport, b.role.Deadline())
}
