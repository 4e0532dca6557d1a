package client

import (
	"context"
	"errors"
	"net/url"
	"sync"

	"golang.org/x/text/encoding/charmap"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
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
	lookup, err := t.do(ctx, wire.Operation{Verb: wire.Get, Key: key})
	if err == nil && !lookup.Found {
		return nil, refusal{wire.Refuse(api.ErrNotFound, "the key %q was not found in %q", key, t.name)}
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

// do runs an operation on one key, and records it.
func (t Table) do(ctx context.Context, operation wire.Operation) (lookup wire.Lookup, err error) {
	shards, err := t.prepare(ctx, &operation)
	if err != nil {
		return lookup, err
	}
	if t.client.config.Recorder != nil {
		end := t.record(operation)
		defer func() { end(lookup.Value, err) }()
	}
	call := retry.Call{Kind: retry.Read, Shard: wire.ShardName(wire.ShardOf(t.name, operation.Key, shards)), Body: wire.Encode(&operation)}
	if !operation.Verb.Writes() {
		return answer[wire.Lookup](t.client.driver.call(ctx, call))
	}
	call.Kind = retry.Mutation
	_, err = t.client.driver.call(ctx, call)
	return lookup, err
}

// prepare completes an operation, and returns the number of shards.
func (t Table) prepare(ctx context.Context, operation *wire.Operation) (int, error) {
	operation.Table = t.name
	if why := operation.Check(); why != nil {
		return 0, refusal{why}
	}
	known, found := t.client.tables.Load(t.name)
	if !found {
		table, err := ask[wire.Table](ctx, t.client, wire.Question{Table: &t.name})
		if err != nil {
			return 0, err
		}
		t.client.tables.learnRoutes.Do(func() {
			for n, route := range table.Routes {
				t.client.driver.learn(wire.ShardName(n), route)
			}
		})
		known = knownTable{table.Schema, len(table.Routes)}
		t.client.tables.Store(t.name, known)
	}
	operation.Schema = known.(knownTable).schema
	return known.(knownTable).shards, nil
}

// tableCache maps the name of each table that the masters have confirmed to a knownTable.
type tableCache struct {
	sync.Map
	learnRoutes sync.Once
}

type knownTable struct {
	schema bootstrap.Version
	shards int
}

// record writes an operation to the history, as one of the key-value model, in which an absent key
// is empty. It returns the function that records the end.
func (t Table) record(operation wire.Operation) func(value []byte, err error) {
	var argument any = asText(operation.Value)
	switch operation.Verb {
	case wire.Get:
		argument = nil
	case wire.Create, wire.CompareAndSet:
		argument = []string{asText(operation.Expected), asText(operation.Value)}
	}
	call := t.client.config.Recorder.Invoke(recordedAs[operation.Verb], url.PathEscape(t.name)+"/"+asText([]byte(operation.Key)), argument)
	return func(value []byte, err error) {
		switch {
		case errors.Is(err, api.ErrNotApplied):
			call.Fail()
		case err != nil:
			call.Info()
		case operation.Verb == wire.Get:
			call.OK(asText(value))
		default:
			call.OK(nil)
		}
	}
}

var recordedAs = map[wire.Verb]string{
	wire.Get: "get", wire.Put: "put", wire.Delete: "put", wire.Append: "append", wire.Create: "cas", wire.CompareAndSet: "cas",
}

// asText gives each byte a character of its own, so that different bytes stay different in JSON.
func asText(bytes []byte) string {
	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(bytes) // every byte is valid
	return string(text)
}
