// Package retry carries a client's calls through lost messages, elections and moves of shards, and
// applies each mutation at most once.
//
// It has two cores, driven as package core describes. [Client] takes every kind of call along one
// path: find the leader, send, classify the answer, back off, and stop at the caller's deadline.
// [Server] commits each mutation's result under its identity, and repeats it to any duplicate.
//
// A session belongs to one client and one shard. The server keeps it, with its results, as one
// ordinary item of that shard, and holds none of it in memory. So it is replicated, recovered and
// moved with the shard's data, by the same code.
//
// # The client's driver
//
//  1. Give each process a new, random [ClientID].
//  2. Call [Client.Start] for a call, and [Client.Stop] at its deadline or when it is cancelled.
//  3. Send each request to its node. Pass on replies, time-outs, and requests that [Client.Undelivered].
//  4. Answer the callers that ClientEffects.Ended names.
//
// # The server's driver
//
//  1. Call [Server.Lead] and [Server.Follow] as the replica's role changes. While it leads, call
//     [Server.Watch] for each shard that it serves or starts to serve.
//  2. Authenticate each request, and then call [Server.Receive] or [Server.Deny].
//  3. Put each of ServerEffects.Propose in the log once takeover admits it, and call [Server.Apply]
//     on every replica when it commits.
//  4. Serve each of ServerEffects.Queries by a linearizable read, with [Server.Answer] or [Server.Located].
//  5. Call [Server.Park] and [Server.Wake] as takeover tells requests to wait and wakes them, and
//     [Server.Redirect] for any other request that it does not admit or that cannot be served yet.
//  6. On ceasing to lead, call [Server.Abandon] for each proposal that is still unanswered.
//  7. Send each reply back the way that its request came. Drop it if the request came to another replica.
//  8. Hide [Reserved] keys from readers.
package retry

import (
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// Window is the most calls that a session has from its lowest unfinished one on. It bounds what a
// server keeps for a session. A client that needs more opens more sessions.
const Window = 8

// ShardID names a shard.
type ShardID = takeover.ShardID

// Masters stands for all that the masters hold, as a shard that never moves. No other may have its name.
const Masters = ShardID(core.Masters)

// NodeID is the address of a replica.
type NodeID string

// Route lists the replicas of a group, with the likeliest leader first. Nobody changes one.
type Route []NodeID

// ClientConfig tunes a client. Start from [DefaultClientConfig].
type ClientConfig struct {
	// Timeout is the wait for the answer to one attempt.
	Timeout core.Delays
	// Backoff is the wait after a recoverable error.
	Backoff core.Delays
	// Idle is how long a session may go without a result and still be given new calls. It may be up to
	// twice that, which must stay well below the servers' Lifetime or calls will end as unknown.
	Idle time.Duration
	// Window is how much of [Window] the client uses.
	Window int
	// MaxCalls is the number of calls that may be open at once.
	MaxCalls int
}

// DefaultClientConfig suits a cluster in one data centre.
func DefaultClientConfig() ClientConfig {
	return ClientConfig{
		Timeout:  core.Delays{Min: time.Second, Max: 8 * time.Second},
		Backoff:  core.Delays{Min: 2 * time.Millisecond, Max: 500 * time.Millisecond},
		Idle:     time.Minute,
		Window:   Window,
		MaxCalls: 1 << 16,
	}
}

// ServerConfig tunes a server. Replicas need not agree on it. Start from [DefaultServerConfig].
type ServerConfig struct {
	// Lifetime is how long an idle session is sure to be kept. It goes within twice that.
	Lifetime time.Duration
	// SweepBatch is the number of sessions that one entry of the log looks at.
	SweepBatch uint32
	// MaxParked is the size in bytes of the requests that may wait for their shards. Others are told to back off.
	MaxParked int
}

// DefaultServerConfig suits clients with the default configuration.
func DefaultServerConfig() ServerConfig {
	return ServerConfig{Lifetime: 10 * time.Minute, SweepBatch: 256, MaxParked: 64 << 20}
}
