package replica

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

// The keys of a replica's own records.
const (
	identityKey  = storage.ReplicaPrefix + "i" // identity, as JSON
	rosterKey    = storage.ReplicaPrefix + "m" // roster as of appliedKey, as JSON
	hardStateKey = storage.ReplicaPrefix + "h" // Raft's term, vote and commit index
	appliedKey   = storage.ReplicaPrefix + "a" // position of the state
	compactedKey = storage.ReplicaPrefix + "c" // position just before the log
	logPrefix    = storage.ReplicaPrefix + "l" // then an index: one entry
)

// position is a place in the log.
type position struct {
	Index, Term uint64
	Proposals   uint64 // how many there are up to here; kept only for the applied position
}

func logKey(index uint64) []byte { return binary.BigEndian.AppendUint64([]byte(logPrefix), index) }

func span(prefix string) (from, to []byte) { return []byte(prefix), storage.PrefixEnd([]byte(prefix)) }

// load decodes a record, if there is one.
func load(store storage.Reader, key string, decode func([]byte) error) bool {
	data, found := store.Get([]byte(key))
	must(store.Err())
	if !found {
		return false
	}
	if err := decode(data); err != nil {
		must(fmt.Errorf("the stored record %q is damaged: %w", key, err))
	}
	return true
}

func loadJSON[T any](store storage.Reader, key string) (record T, found bool) {
	found = load(store, key, func(data []byte) error { return json.Unmarshal(data, &record) })
	return record, found
}

func toJSON[T any](record T) []byte {
	data, err := json.Marshal(record)
	must(err)
	return data
}

func loadPosition(store storage.Reader, key string) (p position) {
	load(store, key, func(data []byte) error {
		_, err := binary.Decode(data, binary.BigEndian, &p)
		return err
	})
	return p
}

func savePosition(store storage.Store, key string, p position) {
	store.Set([]byte(key), appendNumbers(make([]byte, 0, 24), p.Index, p.Term, p.Proposals))
}

func appendNumbers(to []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		to = binary.BigEndian.AppendUint64(to, n)
	}
	return to
}

// cutNumbers undoes appendNumbers.
func cutNumbers(data []byte, numbers ...*uint64) (rest []byte, ok bool) {
	if len(data) < 8*len(numbers) {
		return nil, false
	}
	for _, n := range numbers {
		*n, data = binary.BigEndian.Uint64(data), data[8:]
	}
	return data, true
}

func appendProto(to []byte, message proto.Message) []byte {
	to, err := proto.MarshalOptions{}.MarshalAppend(to, message)
	must(err)
	return to
}
