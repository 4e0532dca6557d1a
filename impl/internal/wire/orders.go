package wire

import (
	"strings"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// Order is the body of a mutation of the masters. Exactly one field is set.
type Order struct {
	CreateTable *string       `cbor:",omitempty"`
	SubmitTask  *api.TaskSpec `cbor:",omitempty"`
	CancelTask  *string       `cbor:",omitempty"`

	// The rest are an administrator's.
	Move     *Move        `cbor:",omitempty"` // answers with the move's epoch
	Abort    *Move        `cbor:",omitempty"`
	Drain    *Drain       `cbor:",omitempty"`
	AddGroup []api.Member `cbor:",omitempty"`
	Replace  *Replace     `cbor:",omitempty"`
	Remove   *string      `cbor:",omitempty"`
	Revoke   *string      `cbor:",omitempty"`
}

// ForClients reports whether a client's credential is enough for the order. If so, the order does
// nothing else, whatever other fields are set.
func (o *Order) ForClients() bool {
	return o.CreateTable != nil || o.SubmitTask != nil || o.CancelTask != nil
}

// Move names a shard and, to begin a move, its destination or, to abort one, its epoch.
type Move struct {
	Shard, To string
	Epoch     uint64
}

// Drain starts or stops giving a group's shards away.
type Drain struct {
	Group string
	Stop  bool
}

// Replace puts a new member in the place of an old one.
type Replace struct {
	Old string
	New api.Member
}

// Question is the body of a look-up at the masters. Exactly one field is set.
type Question struct {
	Table      *string `cbor:",omitempty"` // answers with a Table
	Schema     bool    `cbor:",omitempty"` // an api.Schema
	Task       *string `cbor:",omitempty"` // an api.Task
	TasksAfter *uint64 `cbor:",omitempty"` // a TaskPage
	Status     bool    `cbor:",omitempty"` // an api.Status
}

// Table is all that a client needs to use a table while the masters are down.
type Table struct {
	Schema bootstrap.Version
	Routes []retry.Route // for each shard
}

// TaskPage is some tasks, in the order of their submission.
type TaskPage struct {
	Tasks []api.Task
	Next  uint64 // what to ask for next, or zero
}

// Export is the body of a request for a credential, which is answered with a Grant.
type Export struct {
	PublicKey []byte
	Life      time.Duration
}

// Grant is a signed certificate, and where to use it.
type Grant struct {
	Certificate []byte
	Masters     []api.Member
}

// NodeID returns a member as a step of a route. It has the address, so that a client needs no directory.
func NodeID(m api.Member) retry.NodeID { return retry.NodeID(m.Name + "@" + m.Address) }

// SplitNodeID undoes NodeID.
func SplitNodeID(id retry.NodeID) (name, address string) {
	name, address, _ = strings.Cut(string(id), "@")
	return name, address
}

// ClientID returns the ID of one run of a client. It starts with the name in the client's credential,
// so that nobody else can use its sessions, and says whether the client records its steps.
func ClientID(holder, random string, recording bool) retry.ClientID {
	if recording {
		return retry.ClientID(holder + "+" + random)
	}
	return retry.ClientID(holder + ":" + random)
}

// SplitSession undoes ClientID for a session's name.
func SplitSession(session retry.SessionID) (holder string, recording bool) {
	at := strings.IndexAny(string(session), "+:")
	return string(session[:max(at, 0)]), at >= 0 && session[at] == '+'
}
