package member

import (
	"fmt"
	"iter"

	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// LocalPrefix starts the keys that are the process's own, and not replicated.
const LocalPrefix = "\x02"

// Set stores a value.
func Set[T any](b *Base, key string, value T) {
	b.frame = wire.AppendTo(append(b.frame[:0], key...), value)
	b.Store.Set(b.frame[:len(key)], b.frame[len(key):])
}

// Get returns a stored value. One that cannot be read stops the member.
func Get[T any](b *Base, key string) (value T, found bool) {
	bytes, found := b.Store.Get([]byte(key))
	if found {
		value = decodeStored[T](b, key, bytes)
	}
	return value, found
}

// Each yields the stored values whose keys have a prefix, with the rest of each key.
func Each[T any](b *Base, prefix string) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for key, bytes := range b.Scan(prefix, "") {
			if !yield(key, decodeStored[T](b, prefix+key, bytes)) {
				return
			}
		}
	}
}

// All returns the stored values whose keys have a prefix.
func All[T any](b *Base, prefix string) (values []T) {
	for _, value := range Each[T](b, prefix) {
		values = append(values, value)
	}
	return values
}

func decodeStored[T any](b *Base, key string, bytes []byte) T {
	value, err := wire.Decode[T](bytes)
	if err != nil {
		b.Fail(fmt.Errorf("the stored item %q is damaged: %w", key, err))
	}
	return value
}

// Scan yields the items under a prefix from a key on, without the prefix. Each value lasts for one
// turn of the loop.
func (b *Base) Scan(prefix, from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for key, value := range b.Store.Scan([]byte(prefix+from), storage.PrefixEnd([]byte(prefix))) {
			if !yield(string(key[len(prefix):]), value) {
				return
			}
		}
	}
}

// Erase deletes every item under a prefix.
func (b *Base) Erase(prefix string) {
	b.Store.DeleteRange([]byte(prefix), storage.PrefixEnd([]byte(prefix)))
}

// Sync makes local writes durable. It may not be called while an entry is applied.
func (b *Base) Sync() { b.Fail(b.Store.Commit(true)) }

// Items are the keys and values of one shard in the store. With Run and Write they make a retry.Shard.
type Items struct {
	Base   *Base
	Prefix string
}

// storeKey returns a key of the store, which lasts until the member's next call.
func (s Items) storeKey(key string) []byte {
	s.Base.frame = append(append(s.Base.frame[:0], s.Prefix...), key...)
	return s.Base.frame
}

// Get returns a key's value, which is nil only if the key is absent.
func (s Items) Get(key string) []byte {
	value, found := s.Base.Store.Get(s.storeKey(key))
	if found && value == nil {
		return []byte{}
	}
	return value
}

// Scan yields the items from a key on.
func (s Items) Scan(from string) iter.Seq2[string, []byte] { return s.Base.Scan(s.Prefix, from) }

// Store sets and deletes items.
func (s Items) Store(items []takeover.Item) {
	for _, item := range items {
		if key := s.storeKey(item.Key); item.Deleted {
			s.Base.Store.Delete(key)
		} else {
			s.Base.Store.Set(key, item.Value)
		}
	}
}

// StoreSchema applies an update to a schema that is stored under a prefix.
func (b *Base) StoreSchema(prefix string, update bootstrap.Update) {
	if update.From == 0 {
		b.Erase(prefix)
	}
	for _, change := range update.Changes {
		if key := prefix + "table/" + change.Name; change.Drop {
			b.Store.Delete([]byte(key))
		} else {
			Set(b, key, change.Table)
		}
	}
	Set(b, prefix+"version", update.To)
}

// LoadSchema returns the schema under a prefix, and whether one was ever stored.
func (b *Base) LoadSchema(prefix string) (bootstrap.Schema, bool) {
	version, found := Get[bootstrap.Version](b, prefix+"version")
	return bootstrap.Schema{Version: version, Tables: All[bootstrap.Table](b, prefix+"table/")}, found
}
