package caller

import (
	"errors"
	"net/url"

	"golang.org/x/text/encoding/charmap"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// knownTable is a table that the masters have confirmed.
type knownTable struct {
	schema bootstrap.Version
	shards int
}

// Operate begins an operation on one key, and records it. The result of a Get is a wire.Lookup.
func (c *Caller) Operate(operation *wire.Operation, done Done) *Call {
	call := &Call{}
	c.prepare(call, operation, func(shards int, err error) {
		if err != nil {
			done(nil, err)
			return
		}
		request := retry.Call{Kind: retry.Read, Shard: wire.ShardName(wire.ShardOf(operation.Table, operation.Key, shards)), Body: wire.Encode(operation)}
		if operation.Verb.Writes() {
			request.Kind = retry.Mutation
		}
		c.begin(call, request, c.recorded(operation, done))
	})
	return call
}

// Prepare completes an operation, and gives the number of shards. It asks the masters about a table
// until they have confirmed it.
func (c *Caller) Prepare(operation *wire.Operation, done func(shards int, err error)) *Call {
	call := &Call{}
	c.prepare(call, operation, done)
	return call
}

func (c *Caller) prepare(call *Call, operation *wire.Operation, done func(shards int, err error)) {
	if why := operation.Check(); why != nil {
		done(0, Refused(why))
		return
	}
	if known, found := c.tables[operation.Table]; found {
		operation.Schema = known.schema
		done(known.shards, nil)
		return
	}
	c.begin(call, Question(wire.Question{Table: &operation.Table}), func(result []byte, err error) {
		table, err := Answer[wire.Table](result, err)
		if err == nil {
			c.learn(operation.Table, table)
		}
		operation.Schema = table.Schema
		done(len(table.Routes), err)
	})
}

// learn takes the routes only from the first table, since the core keeps them up to date from then on.
func (c *Caller) learn(name string, table wire.Table) {
	if len(c.tables) == 0 {
		for n, route := range table.Routes {
			c.core.Learn(wire.ShardName(n), route)
		}
	}
	c.tables[name] = knownTable{table.Schema, len(table.Routes)}
}

// recorded writes an operation to the history, as one of the key-value model, in which an absent
// key is empty. It returns a Done that records the end first.
func (c *Caller) recorded(operation *wire.Operation, done Done) Done {
	if c.env.Recorder == nil {
		return done
	}
	call := c.env.Recorder.Invoke(recordedAs[operation.Verb], url.PathEscape(operation.Table)+"/"+asText([]byte(operation.Key)), argument(operation))
	return func(result []byte, err error) {
		var value any
		if operation.Verb == wire.Get {
			var lookup wire.Lookup
			lookup, err = Answer[wire.Lookup](result, err)
			value = asText(lookup.Value)
		}
		if errors.Is(err, api.ErrNotApplied) {
			call.Fail()
		} else {
			call.Done(value, err)
		}
		done(result, err)
	}
}

var recordedAs = map[wire.Verb]string{
	wire.Get: "get", wire.Put: "put", wire.Delete: "put", wire.Append: "append", wire.Create: "cas", wire.CompareAndSet: "cas",
}

func argument(operation *wire.Operation) any {
	switch operation.Verb {
	case wire.Get:
		return nil
	case wire.Create, wire.CompareAndSet:
		return []string{asText(operation.Expected), asText(operation.Value)}
	default:
		return asText(operation.Value)
	}
}

// asText gives each byte a character of its own, so that different bytes stay different in JSON.
func asText(bytes []byte) string {
	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(bytes) // every byte is valid
	return string(text)
}
