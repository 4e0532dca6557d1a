package node

import (
	"bytes"
	"strings"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// tablePrefix starts the keys of a table in each shard. A table's name is printable, so no table's
// keys can be taken for another's, or for the retry core's own.
func tablePrefix(table string) string { return "t" + table + "\x00" }

func get(items member.Items, o *wire.Operation) wire.Lookup {
	value := items.Get(tablePrefix(o.Table) + o.Key)
	return wire.Lookup{Found: value != nil, Value: value}
}

// pageBytes is the size at which a page of keys ends. A client holds one for each shard.
const pageBytes = 32 << 10

func list(items member.Items, o *wire.Operation) (page wire.Page) {
	table, size := tablePrefix(o.Table), 0
	for key := range items.Scan(table + o.Key) {
		if !strings.HasPrefix(key, table+string(o.Value)) {
			break
		}
		if page.More = size >= pageBytes; page.More {
			break
		}
		page.Keys, size = append(page.Keys, key[len(table):]), size+len(key)-len(table)+2
	}
	return page
}

func mutate(items member.Items, o *wire.Operation) retry.Change {
	item := takeover.Item{Key: tablePrefix(o.Table) + o.Key, Value: o.Value, Deleted: o.Verb == wire.Delete}
	switch o.Verb {
	case wire.Append:
		if item.Value = append(items.Get(item.Key), o.Value...); len(item.Value) > api.MaxValue {
			return member.Refusal(wire.Refuse(api.ErrLimit, "the value would have %d bytes, and the limit is %d", len(item.Value), api.MaxValue))
		}
	case wire.CompareAndSet:
		if value := items.Get(item.Key); value == nil || !bytes.Equal(value, o.Expected) {
			return member.Refusal(wire.Refuse(api.ErrMismatch, "%v", api.ErrMismatch))
		}
	case wire.Create:
		if items.Get(item.Key) != nil {
			return member.Refusal(wire.Refuse(api.ErrExists, "the key already has a value"))
		}
	}
	return retry.Change{Items: append(make([]takeover.Item, 0, 2), item)}
}
