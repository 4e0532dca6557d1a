// Package registration keeps nodes registered with the masters, and runs the masters' tasks on them.
//
// It has two cores, driven as package core describes. [Masters] holds the node registry and the task
// table, and places each task in a free slot of a ready node. [Node] holds a session and its tasks.
// Only nodes set the pace: whatever is unanswered, on either side, is sent again with each heartbeat.
//
// # The masters' driver
//
//  1. It makes the core from its store with [NewMasters], and tells it when it leads and follows.
//  2. It hands [Masters.Receive] a message only from a connection that has proved to belong to the
//     message's Node.Name, and sends each message to the connection of its Node. When one closes,
//     it calls [Masters.Disconnected].
//  3. It proposes clients' commands itself, and answers with the error from [Masters.Apply].
//  4. It answers look-ups after a wait for a quorum: from [Masters.Task], [Masters.Tasks] and
//     [Masters.Nodes], and with results from its store, since the core keeps none.
//  5. While it leads, it proposes ForgetTask for whatever [Masters.Expired] names.
//
// # A node's driver
//
// It makes the core from its store with [NewNode], calls [Node.Start], and calls [Node.Reconnect]
// when it has lost its connection or found another leader. It carries out effects in this order:
//
//  1. Write Session and Store, atomically, and sync.
//  2. Record Local. No log will replay these steps, so a driver that records keeps them in that same
//     write, under a number. It records them with that number as their index, and does so once more
//     after a restart.
//  3. Give the executor Start and then Kill. It answers with [Node.Exited].
//  4. Send, and set timers.
//
// Once [Node.Stopped] is true, the process has nothing more to do under this incarnation.
package registration

import (
	"fmt"
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
)

// Config tunes the cores. Replicas need not agree on it. Start from [DefaultConfig].
type Config struct {
	// Slots is the number of tasks that a node holds at once, up to MaxSlots. It may change with a
	// restart. The spec can judge a recorded run in which no node uses more than 32.
	Slots int
	// Resend is a node's wait for an answer while it authenticates and registers.
	Resend core.Delays
	// Heartbeat is the time between a registered node's heartbeats.
	Heartbeat time.Duration
	// Silence is how long either side waits to hear from the other. Then a node opens another
	// session, and the masters mark it unreachable. It should be several heartbeats.
	Silence time.Duration
	// KeepEnded is the number of ended tasks beyond which the oldest expire.
	KeepEnded int
}

// DefaultConfig suits a cluster in one data centre.
func DefaultConfig() Config {
	return Config{
		Slots:     32,
		Resend:    core.Delays{Min: 250 * time.Millisecond, Max: 4 * time.Second},
		Heartbeat: time.Second,
		Silence:   10 * time.Second,
		KeepEnded: 100_000,
	}
}

// The limits. They are fixed, since every replica must refuse the same commands.
const (
	MaxName    = 255      // bytes in the name of a node or the ID of a task
	MaxSlots   = 4096     // slots of one node
	MaxPayload = 8 << 10  // bytes in a task's payload
	MaxOutput  = 64 << 10 // bytes in a result's Output; a node keeps the end
	MaxError   = 1 << 10  // bytes in a result's Error; a node keeps the start
	MaxOpen    = 100_000  // tasks that have not ended
	MaxTasks   = 500_000  // tasks in the table
)

// NodeID names one incarnation of a node, which lasts as long as its store.
type NodeID struct {
	Name string
	// Incarnation is chosen when the store is made, above any that the name has had: the time will
	// do. When it registers, the earlier ones are removed.
	Incarnation uint64
}

func (id NodeID) String() string { return fmt.Sprintf("%s#%d", id.Name, id.Incarnation) }

// Standing is what the masters make of a node.
type Standing uint8

// The standings.
const (
	Unknown Standing = iota // not registered
	Ready                   // it takes tasks
	Silent                  // it is unreachable, and may come back
	Removed                 // for ever
)

func (s Standing) String() string { return core.Word(s, "unknown", "ready", "silent", "removed") }
