package takeover

import "github.com/handoff-protocols/handoff/impl/core"

// Effects are what a [Group] asks of its driver. Each shard has one timer.
type Effects struct {
	core.Effects[Message, Message, ShardID]
	// Store are changes to the store, in order. Every replica makes the same ones.
	Store []Update
	// Loads are reads of the store, to be started once Store is written and done in the background.
	Loads []Load
	// Wake are shards whose waiting requests should now ask again to be admitted.
	Wake []ShardID
}

// Reset empties the effects and keeps their memory.
func (fx *Effects) Reset() {
	fx.Effects.Reset()
	fx.Store, fx.Loads, fx.Wake = fx.Store[:0], fx.Loads[:0], fx.Wake[:0]
}

// Update changes one shard in the store. Its parts apply in the order of the fields.
type Update struct {
	Shard      ShardID
	EraseItems bool
	EraseLog   bool
	Items      []Item
	// Log asks for Items to be kept in the log too, as the mutation numbered Record.Held.Sequence.
	Log    bool
	Record Record
}

// Load asks for a batch from the store. The driver reads until it has Bytes or there is no more,
// and at least one item or mutation if there is one.
//
// If From.Copied is false, it reads the items from From.Key on, in the order of their keys, and
// calls [Group.LoadedItems]. Otherwise it reads the mutations after From.Sequence and up to
// Through, and calls [Group.LoadedMutations].
type Load struct {
	Shard   ShardID
	Epoch   uint64
	From    Position
	Through uint64
	Bytes   int
}

// Record is what a group has committed about a shard. It stays when the copy is deleted, so that no
// late message of an old move can touch the shard.
type Record struct {
	Phase Phase
	Move  Move     // the latest that the group has joined
	Held  Position // how much the copy holds
	Base  uint64   // for a source: the number of the last write before the move
}

// Phase is a group's committed relation to a shard.
type Phase uint8

// The phases.
const (
	Absent    Phase = iota // no copy
	Refused                // no copy, and a promise never to activate in this move
	Receiving              // the destination
	Pending                // the destination, parking requests
	Serving                // the owner
	Sending                // the source, still serving
	Fenced                 // the source, no longer serving
)

func (p Phase) String() string {
	return [...]string{"absent", "refused", "receiving", "pending", "serving", "sending", "fenced"}[p]
}

// Serves reports whether the group answers requests for the shard.
func (p Phase) Serves() bool { return p == Serving || p == Sending }

// IsSource reports whether the group is giving the shard away.
func (p Phase) IsSource() bool { return p == Sending || p == Fenced }

func (p Phase) isDestination() bool { return p == Receiving || p == Pending }

// maybeSpare says that the copy is of no use if the masters have ended its move.
func (p Phase) maybeSpare() bool { return p == Fenced || p.isDestination() }
