package storage

import (
	"bytes"
	"cmp"
	"iter"

	"github.com/google/btree"
)

type pair struct{ key, value []byte }

// tree is copied on write, so a clone costs nothing.
type tree = btree.BTreeG[pair]

// Memory is a deterministic Store that can crash and fail on demand.
type Memory struct {
	memoryReader
	committed *tree
	unsynced  []*tree // the last sync, and then each commit since
	dirty     bool
	failure   error
}

// maxUnsynced bounds the commits that a Memory can go back to.
const maxUnsynced = 16

// NewMemory returns an empty store.
func NewMemory() *Memory {
	empty := btree.NewG(8, func(a, b pair) bool { return bytes.Compare(a.key, b.key) < 0 })
	m := &Memory{}
	m.reset(empty)
	return m
}

func (m *Memory) reset(to *tree) {
	*m = Memory{memoryReader: memoryReader{to.Clone(), m}, committed: to, unsynced: []*tree{to}}
}

// Crash loses all that was not synced, and opens the store again.
func (m *Memory) Crash() { m.CrashKeeping(0) }

// CrashKeeping is a Crash that up to n of the latest unsynced commits survive, the earliest first,
// as when the system had written them out by itself.
func (m *Memory) CrashKeeping(n int) { m.reset(m.unsynced[min(n, len(m.unsynced)-1)]) }

// Fail makes the store fail as a broken disk would, until the next Crash.
func (m *Memory) Fail(err error) { m.failure = cmp.Or(m.failure, err) }

// Set implements [Store].
func (m *Memory) Set(key, value []byte) {
	m.pairs.ReplaceOrInsert(pair{bytes.Clone(key), bytes.Clone(value)})
	m.dirty = true
}

// Delete implements [Store].
func (m *Memory) Delete(key []byte) {
	m.pairs.Delete(pair{key: key})
	m.dirty = true
}

// DeleteRange implements [Store].
func (m *Memory) DeleteRange(from, to []byte) {
	if to == nil {
		m.Fail(errNoEnd)
	}
	for key := range m.Scan(from, to) {
		m.Delete(key)
	}
}

// Commit implements [Store].
func (m *Memory) Commit(sync bool) error {
	if m.failure != nil {
		return m.failure
	}
	if m.dirty {
		m.committed, m.dirty = m.pairs.Clone(), false
		if len(m.unsynced) > maxUnsynced {
			m.unsynced = append(m.unsynced[:1], m.unsynced[2:]...)
		}
		m.unsynced = append(m.unsynced, m.committed)
	}
	if sync {
		clear(m.unsynced)
		m.unsynced = append(m.unsynced[:0], m.committed)
	}
	return nil
}

// View implements [Store].
func (m *Memory) View() View { return memoryView{memoryReader{m.committed, m}} }

// Close implements [Store]. Crash opens the store again, with all that was committed.
func (m *Memory) Close() error {
	if m.failure == nil {
		m.reset(m.committed)
	}
	m.Fail(ErrClosed)
	return nil
}

type memoryReader struct {
	pairs *tree
	store *Memory
}

// Get implements [Reader].
func (r memoryReader) Get(key []byte) ([]byte, bool) {
	if r.Err() != nil {
		return nil, false
	}
	p, found := r.pairs.Get(pair{key: key})
	return bytes.Clone(p.value), found
}

// Scan implements [Reader]. Like a Disk, it reuses its slices, so that keeping one shows in tests.
func (r memoryReader) Scan(from, to []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var key, value []byte
		r.pairs.Clone().AscendGreaterOrEqual(pair{key: from}, func(p pair) bool {
			if r.Err() != nil || to != nil && bytes.Compare(p.key, to) >= 0 {
				return false
			}
			key, value = append(key[:0], p.key...), append(value[:0], p.value...)
			return yield(key, value)
		})
	}
}

// Err implements [Reader].
func (r memoryReader) Err() error { return r.store.failure }

type memoryView struct{ memoryReader }

func (memoryView) Close() {}
