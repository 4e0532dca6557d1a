package client

import (
	"context"
	"encoding/binary"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// These calls take an administrator's credential. Each returns once the masters have committed the
// wish, which the cluster then carries out through any failure. [Client.WaitFor] follows it.

// Move begins to move a shard to another group, and returns the move's epoch.
func (c *Client) Move(ctx context.Context, shard, group string) (epoch uint64, err error) {
	result, err := c.order(ctx, wire.Order{Move: &wire.Move{Shard: shard, To: group}})
	if err == nil {
		epoch, _ = binary.Uvarint(result)
	}
	return epoch, err
}

// AbortMove stops a move, unless its destination activates first.
func (c *Client) AbortMove(ctx context.Context, shard string, epoch uint64) error {
	return c.command(ctx, wire.Order{Abort: &wire.Move{Shard: shard, Epoch: epoch}})
}

// Drain makes a group give all its shards to the others, and take no more.
func (c *Client) Drain(ctx context.Context, group string) error {
	return c.command(ctx, wire.Order{Drain: &wire.Drain{Group: group}})
}

// StopDraining lets a group keep and take shards again.
func (c *Client) StopDraining(ctx context.Context, group string) error {
	return c.command(ctx, wire.Order{Drain: &wire.Drain{Group: group, Stop: true}})
}

// AddGroup lists the founders of a new group, which owns no shards at first.
func (c *Client) AddGroup(ctx context.Context, founders []api.Member) error {
	return c.command(ctx, wire.Order{AddGroup: founders})
}

// Replace puts a new member in the place of an old one, which may be dead. The new one joins as a
// learner, and the old one is removed once it has caught up.
func (c *Client) Replace(ctx context.Context, old string, replacement api.Member) error {
	return c.command(ctx, wire.Order{Replace: &wire.Replace{Old: old, New: replacement}})
}

// Remove takes a member out of its group for good. A node's unfinished tasks end as gone.
func (c *Client) Remove(ctx context.Context, name string) error {
	return c.command(ctx, wire.Order{Remove: &name})
}

// Revoke shuts out for good the client of a name, and every credential that it has exported. Each
// node follows once it next hears from the masters.
func (c *Client) Revoke(ctx context.Context, name string) error {
	return c.command(ctx, wire.Order{Revoke: &name})
}

func (c *Client) command(ctx context.Context, order wire.Order) error {
	_, err := c.order(ctx, order)
	return err
}
