package node

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// shards drives the group's core of takeover.
type shards struct {
	core    *takeover.Group
	fx      takeover.Effects
	stored  map[takeover.ShardID]*shard
	timers  timers.Set[takeover.ShardID]
	loads   []takeover.Load    // for the next turn
	woken   []takeover.ShardID // likewise
	sent    map[takeover.ShardID]wire.Progress
	leaders map[core.GroupID]heard
}

// heard is the member of another group that last spoke for it.
type heard struct {
	name string
	at   time.Duration
}

// trustLeader is how long messages go to that member alone, rather than to its whole group.
const trustLeader = 200 * time.Millisecond

func (n *Node) loadShards() {
	records := map[takeover.ShardID]takeover.Record{}
	for id, record := range member.Each[takeover.Record](&n.Base, recordsPrefix) {
		records[takeover.ShardID(id)] = record
	}
	n.shards.core = takeover.NewGroup(core.GroupID(n.Self.Group), n.Tuning.Takeover, records)
	n.shards.stored = map[takeover.ShardID]*shard{}
	n.shards.fx.Recording, n.shards.leaders = n.Recording(), map[core.GroupID]heard{}
}

func logPrefix(id takeover.ShardID) string { return mutationsPrefix + string(id) + "/" }

func sequenceKey(sequence uint64) string { return string(binary.BigEndian.AppendUint64(nil, sequence)) }

// withShards gives the core an input, and carries out the effects.
func (n *Node) withShards(input func(*takeover.Effects)) {
	s := &n.shards
	input(&s.fx)
	n.Note(s.fx.Committed, s.fx.Local)
	for i := range s.fx.Store {
		n.store(&s.fx.Store[i])
	}
	for i := range s.fx.Propose {
		_ = member.Propose(&n.Base, wire.TakeoverKind, &s.fx.Propose[i]) // the core tries again
	}
	for i := range s.fx.Send {
		to := s.fx.Send[i].To
		member.SendToGroup(&n.Base, string(to), n.leaderOf(to), wire.TakeoverKind, &s.fx.Send[i])
	}
	s.timers.Update(s.fx.Timers, n.Now, n.Random)
	s.loads, s.woken = append(s.loads, s.fx.Loads...), append(s.woken, s.fx.Wake...)
	s.fx.Reset()
}

func (n *Node) leaderOf(group core.GroupID) string {
	if leader, known := n.shards.leaders[group]; known && n.Now-leader.at < trustLeader {
		return leader.name
	}
	return ""
}

func (n *Node) store(u *takeover.Update) {
	s := n.shard(u.Shard)
	if u.EraseItems {
		n.Erase(s.Prefix)
	}
	if u.EraseLog {
		n.Erase(logPrefix(u.Shard))
	}
	s.Store(u.Items)
	if u.Log {
		sequence := u.Record.Held.Sequence
		member.Set(&n.Base, logPrefix(u.Shard)+sequenceKey(sequence), takeover.Mutation{Sequence: sequence, Items: u.Items})
	}
	member.Set(&n.Base, s.recordKey, &u.Record)
}

func (n *Node) receiveTakeover(from member.Peer, frame wire.Frame) error {
	m, err := wire.Decode[takeover.Message](frame.Body)
	if err != nil {
		return err
	}
	fromMasters := m.Kind == takeover.Assign || m.Kind == takeover.Order || m.Kind == takeover.Cancel || m.Kind == takeover.Discard
	if string(m.From) != member.GroupOf(from) || fromMasters != (m.From == api.Masters) {
		return member.ErrForbidden
	}
	if err := checkNames(m.Move); err != nil {
		return err
	}
	n.shards.leaders[m.From] = heard{from.Identity.Name, n.Now}
	n.withShards(func(fx *takeover.Effects) { n.shards.core.Receive(m, fx) })
	return nil
}

// checkNames keeps out of the log a move whose names could not be stored or recorded.
func checkNames(move takeover.Move) error {
	err := credentials.ValidateName(string(move.Shard))
	for _, group := range []core.GroupID{move.Source, move.Destination} {
		if err == nil && group != "" {
			err = credentials.ValidateName(string(group))
		}
	}
	return err
}

func (n *Node) applyTakeover(entry wire.Frame) error {
	if entry.Kind != wire.TakeoverKind {
		return fmt.Errorf("a group's log has no entries of kind %d", entry.Kind)
	}
	m, err := wire.Borrow[takeover.Message](entry.Body)
	if err != nil {
		return err
	}
	id := m.Move.Shard
	before := n.shards.core.Record(id).Phase
	n.withShards(func(fx *takeover.Effects) { n.shards.core.Apply(m, fx) })
	if phase := n.shards.core.Record(id).Phase; phase != before {
		n.Log.Debug("a shard changed phase", "shard", id, "epoch", m.Move.Epoch, "phase", phase)
		n.watch(id)
	}
	return nil
}

// watch has the sessions of a shard expire, if the group serves it.
func (n *Node) watch(id takeover.ShardID) {
	if n.shards.core.Record(id).Phase.Serves() {
		n.WithRetry(func(fx *retry.ServerEffects) { n.Retry.Watch(id, fx) })
	}
}

func (n *Node) leadShards() {
	n.shards.sent = map[takeover.ShardID]wire.Progress{}
	n.withShards(n.shards.core.Lead)
	for i := range n.Directory.Shards {
		n.watch(wire.ShardName(i))
	}
}

func (n *Node) followShards() {
	n.withShards(n.shards.core.Follow)
	n.shards.timers.Clear()
	n.shards.loads, n.shards.sent = nil, nil
}

func (n *Node) advanceShards() {
	s := &n.shards
	s.timers.Fire(n.Now, func(id takeover.ShardID) {
		n.withShards(func(fx *takeover.Effects) { s.core.Timeout(id, fx) })
	})
	woken := s.woken
	s.woken = nil
	for _, id := range woken {
		n.WithRetry(func(fx *retry.ServerEffects) { n.Retry.Wake(id, fx) })
	}
	if len(s.loads) > 0 { // one for each turn, so that requests get theirs
		load := s.loads[0]
		s.loads = s.loads[1:]
		n.withShards(func(fx *takeover.Effects) { n.load(load, fx) })
	}
}

// itemOverhead is about what an item takes in a batch beyond its key and value.
const itemOverhead = 32

func (n *Node) load(load takeover.Load, fx *takeover.Effects) {
	var size int
	if load.From.Copied {
		size = n.loadMutations(load, fx)
	} else {
		size = n.loadItems(load, fx)
	}
	progress := n.shards.sent[load.Shard]
	if progress.Epoch != load.Epoch {
		progress = wire.Progress{Shard: load.Shard, Epoch: load.Epoch}
	}
	progress.Sent += uint64(size)
	n.shards.sent[load.Shard] = progress
}

func (n *Node) loadItems(load takeover.Load, fx *takeover.Effects) (size int) {
	var items []takeover.Item
	values, more := make([]byte, 0, load.Bytes), false
	for key, value := range n.shard(load.Shard).Scan(load.From.Key) {
		if more = size >= load.Bytes; more {
			break
		}
		values = append(values, value...)
		items, size = append(items, takeover.Item{Key: key, Value: values[len(values)-len(value):]}), size+len(key)+len(value)+itemOverhead
	}
	n.shards.core.LoadedItems(load, items, more, fx)
	return size
}

func (n *Node) loadMutations(load takeover.Load, fx *takeover.Effects) (size int) {
	var mutations []takeover.Mutation
	for _, encoded := range n.Scan(logPrefix(load.Shard), sequenceKey(load.From.Sequence+1)) {
		mutation, err := wire.Decode[takeover.Mutation](encoded)
		if n.Fail(err); err != nil || size >= load.Bytes || mutation.Sequence > load.Through {
			break
		}
		mutations, size = append(mutations, mutation), size+len(encoded)
	}
	n.shards.core.LoadedMutations(load, mutations, fx)
	return size
}

// progress lists the moves of which this leader is the source.
func (n *Node) progress() (moves []wire.Progress) {
	for _, id := range slices.Sorted(maps.Keys(n.shards.sent)) {
		progress := n.shards.sent[id]
		if progress.Phase = n.shards.core.Record(id).Phase; progress.Phase.IsSource() {
			moves = append(moves, progress)
		} else {
			delete(n.shards.sent, id)
		}
	}
	return moves
}

// elsewhere returns the other group of a shard's latest move, as a hint that needs no master.
func (n *Node) elsewhere(id takeover.ShardID) retry.Route {
	move := n.shards.core.Record(id).Move
	other := move.Destination
	if string(other) == n.Self.Group {
		other = move.Source
	}
	return n.Route(string(other), n.shards.leaders[other].name)
}
