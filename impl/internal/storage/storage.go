// Package storage is the ordered key-value store of one process: [Disk] in production, [Memory] in
// tests and simulations.
//
// The caller's duties, in order:
//
//  1. Open one store and use it, and its views, from one goroutine.
//  2. Keep replicated state under [StatePrefix], and local data under any first byte but that,
//     [StagePrefix] and [ReplicaPrefix].
//  3. Read and write without looking for errors. A failed read finds nothing, and the store
//     remembers the failure for good.
//  4. Before anything that was read leaves the process, see that Commit or Err returns nil. Before
//     promising that a write will last, see that Commit(true) does.
//  5. After any error, stop. Opening the store again recovers all that was synced.
//  6. Close every view, and then the store.
package storage

import (
	"bytes"
	"errors"
	"iter"
)

const (
	// ReplicaPrefix starts the keys of the replication layer: its log, vote and member list.
	ReplicaPrefix = "\x00"
	// StatePrefix starts the keys of the replicated state. A snapshot replaces exactly these.
	StatePrefix = "\x01"
	// StagePrefix starts the keys of a snapshot on its way in. [Buffer.Swap] makes it the state.
	StagePrefix = "\x03"
)

// ErrClosed is the error of a store that is used after Close.
var ErrClosed = errors.New("the store is closed")

// Reader reads keys in byte order.
type Reader interface {
	// Get returns a copy of the key's value.
	Get(key []byte) (value []byte, found bool)
	// Scan yields the pairs with from <= key < to, as they stood when the loop began. A nil to is no
	// bound. The slices are valid for one turn of the loop. Its body may write, but may commit only
	// if it scans a View.
	Scan(from, to []byte) iter.Seq2[[]byte, []byte]
	// Err returns the first failure, if there has been one.
	Err() error
}

// Store is a Reader whose writes are visible at once, and atomic from one Commit to the next.
// It keeps none of the slices that it is given.
type Store interface {
	Reader
	Set(key, value []byte)
	Delete(key []byte)
	// DeleteRange deletes the keys with from <= key < to. It is for bulk: each call slows reads a
	// little for a while, so prefer Delete for a few known keys.
	DeleteRange(from, to []byte)
	// Commit makes the writes since the last Commit atomic. With sync, it also makes them and all
	// earlier ones durable. After any failure, it commits nothing and returns that failure.
	Commit(sync bool) error
	// View freezes the store as of the last Commit.
	View() View
	// Close drops the writes that were not committed.
	Close() error
}

// View is a frozen copy of a store. A read that fails in a view fails the store too.
type View interface {
	Reader
	Close()
}

// PrefixEnd returns the first key after all that start with prefix, or nil if there is none.
func PrefixEnd(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			end := bytes.Clone(prefix[:i+1])
			end[i]++
			return end
		}
	}
	return nil
}

// errNoEnd refuses a range deletion without an end, which would otherwise do nothing in silence.
var errNoEnd = errors.New("DeleteRange needs an end")
