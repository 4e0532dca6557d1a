package retry

import (
	"strings"

	"github.com/handoff-protocols/handoff/impl/core"
)

// ClientID names one run of a client. It must never be used again, and has at most [MaxClientID] bytes.
type ClientID string

// MaxClientID is the length of the longest [ClientID].
const MaxClientID = 100

const maxSessionID = MaxClientID + len("/18446744073709551615")

// SessionID names a session: its client, a slash, and a number.
type SessionID string

// Client returns the client that the session belongs to.
func (id SessionID) Client() ClientID {
	return ClientID(id[:max(strings.LastIndexByte(string(id), '/'), 0)])
}

// CallID names a call through all its attempts.
type CallID struct {
	Session  SessionID
	Sequence uint64
}

// Kind says what a request asks for.
type Kind uint8

// Callers make the first four kinds, and the cores make the rest.
const (
	Mutation Kind = iota + 1 // change a shard
	Read                     // read a shard
	Export                   // export credentials
	Lookup                   // look up the cluster's configuration
	Open                     // open the call's session
	Locate                   // of the masters: say which replicas hold the call's shard
	Sweep                    // a leader to its own log: expire idle sessions
)

func (k Kind) String() string {
	return core.Word(k, "invalid", "mutation", "read", "export", "lookup", "open", "locate", "sweep")
}

// Writes reports whether a request of this kind goes through the log.
func (k Kind) Writes() bool { return k == Mutation || k == Open || k == Sweep }

func (k Kind) isCall() bool { return Mutation <= k && k <= Lookup }

// Request goes from a client to a replica. A leader proposes one just as it came, so requests are
// the entries of its log too. Nobody changes a request, or the bytes in it, once it is made.
type Request struct {
	Kind  Kind
	To    NodeID
	Shard ShardID
	Call  CallID // for Sweep, the session to start from
	Body  []byte // the caller's own

	Epoch  uint64 // for Mutation: that of the session
	Lowest uint64 // for Mutation: the session's lowest unfinished call when this one started
	Limit  uint32 // for Sweep: the number of sessions to look at
}

// Reply answers a request.
type Reply struct {
	Kind   Kind   // of the request
	From   NodeID // the request's To
	Call   CallID
	Status Status
	Result []byte // for Done and Refused; for Denied, the reason

	Epoch uint64 // for Open
	Route Route  // for Locate; for a recoverable error, where to try instead, if the server knows
}

func (r *Request) reply(status Status) Reply {
	return Reply{Kind: r.Kind, From: r.To, Call: r.Call, Status: status}
}

// Status is what became of one attempt. Only the first two say anything about the call's other attempts.
type Status uint8

// The statuses. Those from NotLeader on are recoverable.
const (
	Done      Status = iota + 1 // it was applied or answered
	Refused                     // a refusal is committed under the mutation's identity
	Denied                      // the request is malformed or not allowed
	Expired                     // the server no longer has the session, or the call's result
	NotLeader                   // another replica may lead
	NotOwner                    // another group may own the shard
	NotReady                    // the replica is starting, behind or overloaded
	NoAnswer                    // the client heard nothing
)

func (s Status) String() string {
	return core.Word(s, "invalid", "done", "refused", "denied", "expired", "not the leader", "not the owner", "not ready", "no answer")
}

// Outcome is what a caller is told.
type Outcome uint8

// The outcomes.
const (
	Applied    Outcome = iota + 1 // the call took effect once, or was answered
	NotApplied                    // no copy of it can ever take effect
	Unknown                       // it may have taken effect, and may yet
)

func (o Outcome) String() string { return core.Word(o, "invalid", "applied", "not applied", "unknown") }
