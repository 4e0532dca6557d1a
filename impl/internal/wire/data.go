package wire

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// Operation is the body of a request to a shard.
type Operation struct {
	Verb  Verb
	Table string
	// Schema is a version at which the client has seen the table.
	Schema bootstrap.Version
	// Key is where a List starts, and Value the prefix that it keeps to.
	Key      string
	Value    []byte
	Expected []byte
}

// Verb says what an operation does.
type Verb uint8

// The verbs. Their numbers are stored.
const (
	Get           Verb = 1 // answers with a Lookup
	List          Verb = 2 // answers with a Page
	Put           Verb = 3
	Delete        Verb = 4
	Append        Verb = 5
	CompareAndSet Verb = 6
	Create        Verb = 7 // a put of a key that is absent
)

// Writes reports whether the operation is a mutation.
func (v Verb) Writes() bool { return v >= Put }

// Check returns why an operation can never succeed, or nil.
func (o *Operation) Check() *Refusal {
	switch {
	case o.Verb < Get || o.Verb > Create:
		return Refuse(api.ErrInvalid, "there is no operation %d", o.Verb)
	case len(o.Table) > bootstrap.MaxNameBytes:
		return Refuse(api.ErrNoTable, "no table has so long a name")
	case o.Key == "" && o.Verb != List:
		return Refuse(api.ErrInvalid, "the key is empty")
	case len(o.Key) > api.MaxKey && (o.Verb != List || len(o.Key) > api.MaxKey+1): // a List may start just after the longest key
		return Refuse(api.ErrLimit, "the key has %d bytes, and the limit is %d", len(o.Key), api.MaxKey)
	case !o.Verb.Writes() && len(o.Value)+len(o.Expected) > api.MaxKey:
		return Refuse(api.ErrLimit, "the prefix has %d bytes, and the limit is %d", len(o.Value), api.MaxKey)
	case max(len(o.Value), len(o.Expected)) > api.MaxValue:
		return Refuse(api.ErrLimit, "the value has %d bytes, and the limit is %d", max(len(o.Value), len(o.Expected)), api.MaxValue)
	default:
		return nil
	}
}

// Lookup is what a Get found.
type Lookup struct {
	Found bool
	Value []byte
}

// Page is some of a table's keys in one shard, in order.
type Page struct {
	Keys []string
	More bool
}

// ShardName returns the name of the nth shard.
func ShardName(n int) takeover.ShardID {
	if 0 <= n && n < len(firstShards) {
		return firstShards[n]
	}
	return nameShard(n)
}

func nameShard(n int) takeover.ShardID { return takeover.ShardID("s" + strconv.Itoa(n)) }

// firstShards spare each request the making of a name.
var firstShards = func() (names [256]takeover.ShardID) {
	for n := range names {
		names[n] = nameShard(n)
	}
	return names
}()

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ShardOf returns the number of the shard that holds a key. It is part of the stored format.
func ShardOf(table, key string, shards int) int {
	// A checksum is linear, so its bits are mixed before they are scaled.
	sum := crc32.Update(crc32.Checksum([]byte(table), castagnoli), castagnoli, []byte(key))
	return int(uint64(sum*0x9e3779b1) * uint64(shards) >> 32)
}

// Refusal is the result of a request that was refused or denied.
type Refusal struct {
	Cause   uint8 // a position in causes
	Message string
}

// causes may grow only at the end, since their positions are stored.
var causes = []error{api.ErrInvalid, api.ErrNotFound, api.ErrNoTable, api.ErrExists, api.ErrMismatch, api.ErrLimit, api.ErrDenied}

// Refuse returns a refusal with one of the causes in package api.
func Refuse(cause error, format string, args ...any) *Refusal {
	return &Refusal{uint8(max(slices.Index(causes, cause), 0)), fmt.Sprintf(format, args...)}
}

// ParseRefusal reads the result of a request that failed. The retry core gives its own reasons as text.
func ParseRefusal(result []byte) *Refusal {
	if refusal, err := Decode[Refusal](result); err == nil && int(refusal.Cause) < len(causes) {
		return &refusal
	}
	return Refuse(api.ErrInvalid, "%s", result)
}

func (r *Refusal) Error() string { return r.Message }

// Unwrap returns the cause.
func (r *Refusal) Unwrap() error { return causes[r.Cause] }
