package takeover

import (
	"maps"
	"slices"

	impl "github.com/handoff-protocols/handoff/impl/takeover"
)

// store is a group's disk.
type store map[impl.ShardID]*storedShard

type storedShard struct {
	record impl.Record
	items  map[string]string
	log    []impl.Mutation
}

func (s store) update(u impl.Update) {
	shard := s[u.Shard]
	if shard == nil {
		shard = &storedShard{items: map[string]string{}}
		s[u.Shard] = shard
	}
	if u.EraseItems {
		clear(shard.items)
	}
	if u.EraseLog {
		shard.log = nil
	}
	Change(shard.items, u.Items)
	if u.Log {
		shard.log = append(shard.log, impl.Mutation{Sequence: u.Record.Held.Sequence, Items: u.Items})
	}
	shard.record = u.Record
}

// Change sets and deletes items.
func Change(items map[string]string, changes []impl.Item) {
	for _, item := range changes {
		if items[item.Key] = string(item.Value); item.Deleted {
			delete(items, item.Key)
		}
	}
}

// items returns a shard's items, which are none if the group has never had it.
func (s store) items(id impl.ShardID) map[string]string {
	if shard := s[id]; shard != nil {
		return shard.items
	}
	return nil
}

func (s store) records() map[impl.ShardID]impl.Record {
	records := map[impl.ShardID]impl.Record{}
	for id, shard := range s {
		records[id] = shard.record
	}
	return records
}

// load reads a batch and hands it to the core. It counts each item and each mutation as one byte.
func (s store) load(load impl.Load, core *impl.Group, fx *impl.Effects) {
	shard := s[load.Shard]
	if load.From.Copied {
		mutations := slices.DeleteFunc(slices.Clone(shard.log), func(m impl.Mutation) bool {
			return m.Sequence <= load.From.Sequence || m.Sequence > load.Through
		})
		core.LoadedMutations(load, mutations[:min(len(mutations), load.Bytes)], fx)
		return
	}
	var items []impl.Item
	for _, key := range slices.Sorted(maps.Keys(shard.items)) {
		if key >= load.From.Key {
			items = append(items, impl.Item{Key: key, Value: []byte(shard.items[key])})
		}
	}
	core.LoadedItems(load, items[:min(len(items), load.Bytes)], len(items) > load.Bytes, fx)
}
