package client

import (
	"context"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// Table is a set of keys, each with a value. Keys are not empty; they and values may hold any bytes.
type Table struct {
	client *Client
	name   string
}

// Table returns a table by name. Its first call asks the masters about it, and fails with
// [api.ErrNoTable] if there is none. Later calls need no master.
func (c *Client) Table(name string) Table { return Table{c, name} }

// Get returns a key's value, or [api.ErrNotFound].
func (t Table) Get(ctx context.Context, key string) ([]byte, error) {
	lookup, err := caller.Answer[wire.Lookup](t.do(ctx, wire.Operation{Verb: wire.Get, Key: key}))
	if err == nil && !lookup.Found {
		return nil, caller.Refused(wire.Refuse(api.ErrNotFound, "the key %q was not found in %q", key, t.name))
	}
	return lookup.Value, err
}

// Put sets a key's value.
func (t Table) Put(ctx context.Context, key string, value []byte) error {
	return t.write(ctx, wire.Operation{Verb: wire.Put, Key: key, Value: value})
}

// Create sets the value of a key that has none, or fails with [api.ErrExists].
func (t Table) Create(ctx context.Context, key string, value []byte) error {
	return t.write(ctx, wire.Operation{Verb: wire.Create, Key: key, Value: value})
}

// CompareAndSet sets a key's value if it has the expected one, or fails with [api.ErrMismatch].
// A key that is absent matches nothing: see Create.
func (t Table) CompareAndSet(ctx context.Context, key string, expected, value []byte) error {
	return t.write(ctx, wire.Operation{Verb: wire.CompareAndSet, Key: key, Expected: expected, Value: value})
}

// Append adds to the end of a key's value, which is empty if the key is absent.
func (t Table) Append(ctx context.Context, key string, suffix []byte) error {
	return t.write(ctx, wire.Operation{Verb: wire.Append, Key: key, Value: suffix})
}

// Delete removes a key, if it is there.
func (t Table) Delete(ctx context.Context, key string) error {
	return t.write(ctx, wire.Operation{Verb: wire.Delete, Key: key})
}

func (t Table) write(ctx context.Context, operation wire.Operation) error {
	_, err := t.do(ctx, operation)
	return err
}

// do runs an operation on one key.
func (t Table) do(ctx context.Context, operation wire.Operation) ([]byte, error) {
	d := t.client.driver
	operation.Table = t.name
	return await(ctx, d, func(done func([]byte, error)) *caller.Call { return d.caller.Operate(&operation, done) })
}
