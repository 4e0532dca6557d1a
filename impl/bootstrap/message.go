package bootstrap

import (
	"github.com/handoff-protocols/handoff/impl/core"
)

// Message goes between a node and a peer or the masters' leader. The driver makes sure that From is
// the sender. Nobody changes a message, or the slice in it, once it is made.
type Message struct {
	Kind     Kind
	From, To NodeID

	Incarnation uint64  // for Ask and Target
	Version     Version // for Target; for Pull, the lowest that is of use
	Held        Version // for Pull
	Update      Update  // for Transfer
}

// Kind says what a message asks or tells.
type Kind uint8

// The kinds of message.
const (
	Ask      Kind = iota + 1 // joiner to masters: which version must it hold?
	Target                   // masters to joiner: this one
	Pull                     // node to source: send the schema
	Transfer                 // source to node: the schema
	Lacking                  // source to node: it does not have that version
	Busy                     // source to node: it is at its cap, or already sending to that node
)

func (k Kind) String() string {
	return core.Word(k, "invalid", "Ask", "Target", "Pull", "Transfer", "Lacking", "Busy")
}
