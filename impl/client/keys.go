package client

import (
	"context"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// Keys yields the keys that start with a prefix, in the order of their bytes, and stops after an
// error. It reads a page at a time, so it is no snapshot: a key that is there from start to end is
// yielded once, and one that comes or goes meanwhile may or may not be.
func (t Table) Keys(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		cursors, err := t.openCursors(ctx, prefix)
		for err == nil && len(cursors) > 0 {
			first := cursors[0]
			if !yield(first.page.Keys[0], nil) {
				return
			}
			err = first.advance(ctx)
			cursors = insertCursor(cursors[1:], first)
		}
		if err != nil {
			yield("", err)
		}
	}
}

// cursor is a place in the keys of one shard.
type cursor struct {
	client    *Client
	shard     retry.ShardID
	operation wire.Operation
	page      wire.Page
}

const pagesAtOnce = 32

// openCursors returns a cursor for each shard that has keys, ordered by their first ones.
func (t Table) openCursors(ctx context.Context, prefix string) (ordered []*cursor, err error) {
	operation := wire.Operation{Verb: wire.List, Table: t.name, Key: prefix, Value: []byte(prefix)}
	d := t.client.driver
	shards, err := await(ctx, d, func(done func(int, error)) *caller.Call { return d.caller.Prepare(&operation, done) })
	if err != nil {
		return nil, err
	}
	all := make([]cursor, shards)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pagesAtOnce)
	for n := range all {
		all[n] = cursor{client: t.client, shard: wire.ShardName(n), operation: operation}
		group.Go(func() error { return all[n].fetch(ctx) })
	}
	err = group.Wait()
	for n := range all {
		ordered = insertCursor(ordered, &all[n])
	}
	return ordered, err
}

func insertCursor(ordered []*cursor, c *cursor) []*cursor {
	if len(c.page.Keys) == 0 {
		return ordered
	}
	at, _ := slices.BinarySearchFunc(ordered, c, func(a, b *cursor) int { return strings.Compare(a.page.Keys[0], b.page.Keys[0]) })
	return slices.Insert(ordered, at, c)
}

func (c *cursor) fetch(ctx context.Context) (err error) {
	c.page, err = caller.Answer[wire.Page](c.client.driver.call(ctx, retry.Call{Kind: retry.Read, Shard: c.shard, Body: wire.Encode(&c.operation)}))
	return err
}

func (c *cursor) advance(ctx context.Context) error {
	last := c.page.Keys[0]
	if c.page.Keys = c.page.Keys[1:]; len(c.page.Keys) > 0 || !c.page.More {
		return nil
	}
	c.operation.Key = last + "\x00"
	return c.fetch(ctx)
}
