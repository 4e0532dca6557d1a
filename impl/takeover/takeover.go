// Package takeover moves a shard from one replica group to another while clients go on using it.
//
// It has two cores, driven as package core describes: [Masters] decides who owns each shard, and
// [Group] holds shards, sends them and receives them.
//
// The cores hold no data. A group's driver keeps the items, each shard's [Record] and the log of
// mutations in its store, as [Effects] tell it, and reads them back in the background. A client's
// request takes two calls:
//
//   - [Group.AdmitWrite], then the log, then [Group.ApplyWrite] on every replica;
//   - [Group.AdmitRead], then a wait for a quorum, then [Group.FinishRead] as the store is read.
//
// The snapshot is a scan of the live store. A write that lands during the scan may or may not be in
// it, but is sent again as a mutation, and a mutation gives whole values. So the copy is exact once
// the last mutation is applied, no frozen view of the store is needed, and after a crash on either
// side the stream goes on from what the destination has committed.
package takeover

import (
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
)

// ShardID names a shard.
type ShardID string

// Config tunes the cores. Replicas need not agree on it. Start from [DefaultConfig].
type Config struct {
	// Resend is the wait for an answer before a message is sent again.
	Resend core.Delays
	// BatchBytes is the size at which the driver stops reading a batch from the store.
	BatchBytes int
	// Window is the number of batches of one shard that may be unacknowledged.
	Window int
	// MaxLog is the number of writes that a shard takes during one move. Later ones wait for its end.
	MaxLog uint64
}

// DefaultConfig suits a cluster in one data centre.
func DefaultConfig() Config {
	return Config{
		Resend:     core.Delays{Min: 250 * time.Millisecond, Max: 4 * time.Second},
		BatchBytes: 512 << 10,
		Window:     8,
		MaxLog:     1 << 24,
	}
}

// DefaultBacklog is a Move's Backlog that keeps the pause to a few round trips.
const DefaultBacklog = 256

// Move is one attempt to hand a shard over. Creating a shard is a move without a source.
type Move struct {
	Shard               ShardID
	Epoch               uint64
	Source, Destination core.GroupID
	// Backlog is the most mutations that the destination may lack when the source stops serving.
	Backlog uint16
}
