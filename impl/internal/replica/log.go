package replica

import (
	"fmt"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

// cacheShare is the part of the log's limit in bytes that is also kept in memory.
const cacheShare = 8

// raftLog is Raft's durable state. It implements [raft.Storage].
type raftLog struct {
	store     *storage.Buffer // entries and the hard state are set below it
	idOf      func(name string) uint64
	hardState *raftpb.HardState
	roster    roster
	applied   position
	compacted position

	slots       []slot // the entries after compacted
	bytes       int
	uncached    int // how many of the first slots lack their entry
	cachedBytes int
	buffer      []byte
}

type slot struct {
	term  uint64
	size  int
	entry *raftpb.Entry
}

func loadLog(store *storage.Buffer, idOf func(string) uint64) *raftLog {
	l := &raftLog{store: store, idOf: idOf, hardState: &raftpb.HardState{},
		applied: loadPosition(store, appliedKey), compacted: loadPosition(store, compactedKey)}
	l.roster, _ = loadJSON[roster](store, rosterKey)
	load(store, hardStateKey, func(data []byte) error { return proto.Unmarshal(data, l.hardState) })
	for _, data := range store.Scan(span(logPrefix)) {
		l.slots = append(l.slots, slot{term: decodeEntry(data, l.last()+1).GetTerm(), size: len(data)})
		l.bytes += len(data)
	}
	must(store.Err())
	l.uncached = len(l.slots)
	return l
}

func decodeEntry(data []byte, index uint64) *raftpb.Entry {
	entry := &raftpb.Entry{}
	if proto.Unmarshal(data, entry) != nil || entry.GetIndex() != index {
		must(fmt.Errorf("entry %d of the stored log is missing or damaged", index))
	}
	return entry
}

func (l *raftLog) last() uint64 { return l.compacted.Index + uint64(len(l.slots)) }

// offset returns an entry's place in slots.
func (l *raftLog) offset(index uint64) int { return int(index - l.compacted.Index - 1) }

func (l *raftLog) InitialState() (*raftpb.HardState, *raftpb.ConfState, error) {
	return l.hardState, l.roster.confState(l.idOf), nil
}

func (l *raftLog) FirstIndex() (uint64, error) { return l.compacted.Index + 1, nil }
func (l *raftLog) LastIndex() (uint64, error)  { return l.last(), nil }

func (l *raftLog) Term(index uint64) (uint64, error) {
	switch {
	case index < l.compacted.Index:
		return 0, raft.ErrCompacted
	case index == l.compacted.Index:
		return l.compacted.Term, nil
	case index > l.last():
		return 0, raft.ErrUnavailable
	}
	return l.slots[l.offset(index)].term, nil
}

func (l *raftLog) Entries(from, to, maxBytes uint64) ([]*raftpb.Entry, error) {
	if from <= l.compacted.Index {
		return nil, raft.ErrCompacted
	}
	if to > l.last()+1 {
		return nil, raft.ErrUnavailable
	}
	var entries []*raftpb.Entry
	var size uint64
	for i, s := range l.slots[l.offset(from):l.offset(to)] {
		if size += uint64(s.size); size > maxBytes && i > 0 {
			break
		}
		if s.entry == nil {
			data, _ := l.store.Get(logKey(from + uint64(i)))
			s.entry = decodeEntry(data, from+uint64(i))
		}
		entries = append(entries, s.entry)
	}
	return entries, nil
}

// Snapshot only tells Raft that there is one. The stream that carries it says what it holds.
func (l *raftLog) Snapshot() (*raftpb.Snapshot, error) {
	return snapshotOf(l.applied, l.roster.confState(l.idOf)), nil
}

func snapshotOf(at position, members *raftpb.ConfState) *raftpb.Snapshot {
	return &raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{Index: new(at.Index), Term: new(at.Term), ConfState: members}}
}

func (l *raftLog) setHardState(state *raftpb.HardState) {
	l.hardState = state
	l.buffer = appendProto(l.buffer[:0], state)
	l.store.Store.Set([]byte(hardStateKey), l.buffer)
}

func (l *raftLog) setRoster(members roster) {
	l.roster = members
	l.store.Set([]byte(rosterKey), toJSON(members))
}

// append adds entries, in place of any from the first one's index on.
func (l *raftLog) append(entries []*raftpb.Entry) {
	if len(entries) > 0 && entries[0].GetIndex() <= l.last() {
		l.store.DeleteRange(logKey(entries[0].GetIndex()), logKey(l.last()+1))
		keep := l.offset(entries[0].GetIndex())
		l.forget(l.slots[keep:])
		l.slots, l.uncached = l.slots[:keep], min(l.uncached, keep)
	}
	for _, entry := range entries {
		l.buffer = appendProto(l.buffer[:0], entry)
		l.store.Store.Set(logKey(entry.GetIndex()), l.buffer)
		l.slots = append(l.slots, slot{entry.GetTerm(), len(l.buffer), entry})
		l.bytes += len(l.buffer)
		l.cachedBytes += len(l.buffer)
	}
}

func (l *raftLog) forget(slots []slot) {
	for _, s := range slots {
		l.bytes -= s.size
		if s.entry != nil {
			l.cachedBytes -= s.size
		}
	}
	clear(slots)
}

// trimCache drops the oldest applied entries from memory.
func (l *raftLog) trimCache(maxBytes int) {
	for ; l.cachedBytes > maxBytes && l.uncached <= l.offset(l.applied.Index); l.uncached++ {
		l.cachedBytes -= l.slots[l.uncached].size
		l.slots[l.uncached].entry = nil
	}
}

func (l *raftLog) exceeds(entries, bytes int) bool { return len(l.slots) > entries || l.bytes > bytes }

// worthCutting reports whether the entries up to index come to more than the given size.
func (l *raftLog) worthCutting(index uint64, entries, bytes int) bool {
	for _, s := range l.slots[:l.offset(index+1)] {
		if entries, bytes = entries-1, bytes-s.size; entries < 0 || bytes < 0 {
			return true
		}
	}
	return false
}

// cutFor returns the last entry that must go for the log to fit the given size.
func (l *raftLog) cutFor(entries, bytes int) uint64 {
	n := 0
	for left := l.bytes; len(l.slots)-n > entries || left > bytes; n++ {
		left -= l.slots[n].size
	}
	return l.compacted.Index + uint64(n)
}

// compact drops the entries up to index, which must be applied.
func (l *raftLog) compact(index uint64) {
	if index <= l.compacted.Index {
		return
	}
	n := l.offset(index) + 1
	l.store.DeleteRange(logKey(l.compacted.Index+1), logKey(index+1))
	l.compacted = position{Index: index, Term: l.slots[n-1].term}
	savePosition(l.store, compactedKey, l.compacted)
	l.forget(l.slots[:n])
	l.slots, l.uncached = l.slots[n:], max(l.uncached-n, 0)
}

// reset empties the log, for a state that stands at the given position.
func (l *raftLog) reset(at position, members roster) {
	*l = raftLog{store: l.store, idOf: l.idOf, hardState: l.hardState, applied: at, compacted: at}
	l.store.DeleteRange(span(logPrefix))
	savePosition(l.store, appliedKey, at)
	savePosition(l.store, compactedKey, at)
	l.setRoster(members)
}
