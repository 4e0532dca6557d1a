// Package bootstrap keeps the schema, and gets it to each node before that node needs it.
//
// It has two cores, driven as package core describes. [Masters] create and drop tables and answer
// linearizable reads. A [Node] learns from them which version it must hold, pulls the schema, and
// answers requests only from a version that is new enough. It pulls from peers that are alive, in
// rotation, and from the masters when a few peers have failed it or it has none.
//
// The driver of each replica of the masters
//
//  1. calls [NewMasters] with its store, and [Masters.Lead] and [Masters.Follow] as elections end;
//  2. proposes a client's [Change], gives each committed one to [Masters.Apply], and tells
//     [Masters.Advance] how far it has applied the log, whoever the entries were for;
//  3. gives a client's read to [Masters.Read], and messages to [Masters.Receive];
//  4. carries out [MasterEffects].
//
// The driver of a node
//
//  1. calls [StartNode] with its store;
//  2. tells [Node.SetPeer] of its peers, and of each change in their presence;
//  3. gives each request to [Node.Lookup], with the version at which the client saw the table;
//  4. gives messages to [Node.Receive] and fired timers to [Node.Timeout];
//  5. carries out [Effects].
package bootstrap

import (
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
)

// NodeID names a node together with its store. A node that has lost its store needs a new name.
type NodeID string

// MastersID is the address of the masters' leader. No node has this name.
const MastersID = NodeID(core.Masters)

// Config tunes the cores. They need not agree on it. Start from [DefaultConfig].
type Config struct {
	// Retry is the wait before the masters are asked again, or the next source is tried as well.
	Retry core.Delays
	// PullTimeout is how long an unanswered pull counts towards MaxPulls.
	PullTimeout time.Duration
	// Deadline is how long a joiner tries before it exits, and a member before it waits for a
	// request to ask again.
	Deadline time.Duration
	// MaxPulls is the number of pulls that a node may have outstanding, each to another source.
	MaxPulls uint32
	// MaxTransfers is the number of pulls that a node or master serves at one time.
	MaxTransfers uint32
	// PeerTries is the number of peers that a node tries between pulls from the masters.
	PeerTries int
	// History is the number of recent changes kept in memory. A node that is further behind gets the
	// whole schema.
	History int
	// MaxReads is the number of clients and joiners that may wait for the masters' next read.
	MaxReads int
}

// DefaultConfig suits a cluster in one data centre.
func DefaultConfig() Config {
	return Config{
		Retry:        core.Delays{Min: 100 * time.Millisecond, Max: 2 * time.Second},
		PullTimeout:  5 * time.Second,
		Deadline:     2 * time.Minute,
		MaxPulls:     3,
		MaxTransfers: 8,
		PeerTries:    2,
		History:      1024,
		MaxReads:     1 << 16,
	}
}
