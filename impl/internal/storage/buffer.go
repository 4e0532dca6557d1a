package storage

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// Buffer is a Store that keeps the latest write to each key in memory until it commits. Every write
// to a shard also rewrites its record and a session, so most need never reach the store below.
//
// Keys that the buffer never sets may be written to the store below, and committed there, without
// what the buffer holds. That tears none of the buffer's commits, unless it has Spilled.
type Buffer struct {
	Store
	halves  *halves
	writes  []write
	places  map[string]int
	values  []byte
	spilled bool
}

type write struct {
	key     string
	value   []byte
	deleted bool
}

// keptValues is the most room for values that an empty buffer keeps.
const keptValues = 8 << 20

// NewBuffer returns an empty buffer in front of a store.
func NewBuffer(below Store) *Buffer {
	h := newHalves(below)
	return &Buffer{Store: h, halves: h, places: map[string]int{}}
}

// Swap has the keys under StatePrefix and StagePrefix change places. Like any write, it is atomic
// with the next Commit, which must come before the next View.
func (b *Buffer) Swap() {
	b.spill()
	b.halves.swap()
	b.spilled = true
}

// Size returns about how many bytes have been written since the buffer was last empty.
func (b *Buffer) Size() int { return len(b.values) + 64*len(b.writes) }

// Spilled reports whether some writes since the last Commit have gone to the store below.
func (b *Buffer) Spilled() bool { return b.spilled }

// Get implements [Reader].
func (b *Buffer) Get(key []byte) ([]byte, bool) {
	at, found := b.places[string(key)]
	switch {
	case !found || b.Err() != nil:
		return b.Store.Get(key)
	case b.writes[at].deleted:
		return nil, false
	default:
		return bytes.Clone(b.writes[at].value), true
	}
}

// Scan implements [Reader].
func (b *Buffer) Scan(from, to []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		b.spill()
		b.Store.Scan(from, to)(yield)
	}
}

// Set implements [Store].
func (b *Buffer) Set(key, value []byte) { b.add(key, value, false) }

// Delete implements [Store].
func (b *Buffer) Delete(key []byte) { b.add(key, nil, true) }

// DeleteRange implements [Store].
func (b *Buffer) DeleteRange(from, to []byte) {
	b.spill()
	b.Store.DeleteRange(from, to)
	b.spilled = true
}

// Commit implements [Store].
func (b *Buffer) Commit(sync bool) error {
	b.spill()
	b.spilled = false
	return b.Store.Commit(sync)
}

func (b *Buffer) add(key, value []byte, deleted bool) {
	b.values = append(b.values, value...)
	value = b.values[len(b.values)-len(value):]
	if at, found := b.places[string(key)]; found {
		b.writes[at].value, b.writes[at].deleted = value, deleted
		return
	}
	w := write{string(key), value, deleted}
	b.places[w.key], b.writes = len(b.writes), append(b.writes, w)
}

// spill passes the writes on in the order of their keys, in which a store takes them fastest.
func (b *Buffer) spill() {
	slices.SortFunc(b.writes, func(v, w write) int { return strings.Compare(v.key, w.key) })
	var key []byte
	for _, w := range b.writes {
		delete(b.places, w.key) // clearing the map would cost as much as it has ever held
		if key, b.spilled = append(key[:0], w.key...), true; w.deleted {
			b.Store.Delete(key)
		} else {
			b.Store.Set(key, w.value)
		}
	}
	clear(b.writes)
	if b.writes, b.values = b.writes[:0], b.values[:0]; cap(b.values) > keptValues {
		b.values = nil
	}
}
