package client

import (
	"context"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// CreateTable adds a table to the schema, or fails with [api.ErrExists].
func (c *Client) CreateTable(ctx context.Context, name string) error {
	return c.command(ctx, wire.Order{CreateTable: &name})
}

// Schema returns the tables.
func (c *Client) Schema(ctx context.Context) (api.Schema, error) {
	return ask[api.Schema](ctx, c, wire.Question{Schema: true})
}

// Status returns the members and the shard map.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return ask[api.Status](ctx, c, wire.Question{Status: true})
}

// WaitFor asks for the status until it is as wanted, and returns that status.
func (c *Client) WaitFor(ctx context.Context, wanted func(api.Status) bool) (api.Status, error) {
	return poll(ctx, c.Status, wanted)
}

func (c *Client) order(ctx context.Context, order wire.Order) ([]byte, error) {
	call := caller.Order(order)
	if len(call.Body) > api.MaxValue {
		return nil, caller.Refused(wire.Refuse(api.ErrLimit, "the request has %d bytes, and the limit is %d", len(call.Body), api.MaxValue))
	}
	if !order.ForClients() && c.config.Credential.Identity().Role != credentials.Admin {
		return nil, caller.Refused(wire.Refuse(api.ErrDenied, "this takes an administrator's credential"))
	}
	return c.driver.call(ctx, call)
}

func ask[T any](ctx context.Context, c *Client, question wire.Question) (T, error) {
	return caller.Answer[T](c.driver.call(ctx, caller.Question(question)))
}

var pollDelays = core.Delays{Min: 5 * time.Millisecond, Max: 250 * time.Millisecond}

func poll[T any](ctx context.Context, get func(context.Context) (T, error), wanted func(T) bool) (T, error) {
	var backoff core.Backoff
	for {
		value, err := get(ctx)
		if err != nil || wanted(value) {
			return value, err
		}
		select {
		case <-ctx.Done(): // the next call reports it
		case <-time.After(backoff.Next(pollDelays)):
		}
	}
}
