package takeover

import "github.com/handoff-protocols/handoff/impl/core"

// Message goes from one party to the leader of another. A group proposes a message that would
// change what it has committed just as it came, so messages are the entries of its log too.
// Nobody changes a message, or the bytes in it, once it is made.
type Message struct {
	Kind     Kind
	From, To core.GroupID
	Move     Move

	Batch    Batch    // for Stream
	Held     Position // for Progress
	Pending  bool     // for Progress
	Sequence uint64   // for Fence, the most writes that may precede it; for Activate, the final number
}

// Kind says what a message asks or tells.
type Kind uint8

// The kinds of message.
const (
	Assign   Kind = iota + 1 // masters to first owner: start an empty shard
	Order                    // masters to source: start the move; to destination: say if it is over
	Cancel                   // masters to both: stop the move
	Discard                  // masters to a group: it was not the owner when the move ended
	Claim                    // owner to masters: it serves under the move's epoch
	Query                    // group to masters: is its copy still needed?
	Stream                   // source to destination: a batch
	Progress                 // destination to source: what it has committed
	Pend                     // source to destination: park requests
	Fence                    // source to its own log: stop serving
	Activate                 // source to destination: start serving
	Refusal                  // destination to source: it will never activate
)

func (k Kind) String() string {
	return core.Word(k, "invalid", "Assign", "Order", "Cancel", "Discard", "Claim", "Query", "Stream", "Progress", "Pend", "Fence", "Activate", "Refusal")
}

// Item is a key with its value, or its removal.
type Item struct {
	Key     string
	Value   []byte
	Deleted bool
}

// Mutation is what one write changed. It may be nothing.
type Mutation struct {
	Sequence uint64
	Items    []Item
}

// Position is a point in the stream of a shard: first the snapshot, by key, and then the mutations,
// by number. The zero value is the start.
type Position struct {
	Key      string // during the snapshot: every smaller key has been passed
	Copied   bool   // the snapshot has been passed
	Sequence uint64 // after the snapshot: the number of writes to the shard that have been passed
}

func (p Position) before(q Position) bool {
	switch {
	case p.Copied != q.Copied:
		return q.Copied
	case p.Copied:
		return p.Sequence < q.Sequence
	default:
		return p.Key < q.Key
	}
}

func later(p, q Position) Position {
	if p.before(q) {
		return q
	}
	return p
}

func afterWrites(sequence uint64) Position { return Position{Copied: true, Sequence: sequence} }

// Batch is the part of a stream between two positions.
type Batch struct {
	From, To  Position
	Base      uint64     // the number of the last write before the move
	Items     []Item     // part of the snapshot, if From is inside it
	Mutations []Mutation // otherwise
}
