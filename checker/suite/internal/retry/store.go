package retry

import (
	"iter"
	"maps"
	"slices"
	"strings"

	impl "github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// operation is the body of a call.
type operation struct {
	f     string // get, put, append, extend, export or lookup
	key   string
	token string // what it writes, which no other call does
}

func parse(body []byte) operation {
	fields := append(strings.Split(string(body), " "), "", "", "")
	return operation{fields[0], fields[1], fields[2]}
}

func (o operation) String() string { return o.f + " " + o.key + " " + o.token }

// call sends an operation to the shard that its key starts with.
func (o operation) call() impl.Call {
	shard, _, _ := strings.Cut(o.key, "/")
	kind, isQuery := map[string]impl.Kind{"get": impl.Read, "export": impl.Export, "lookup": impl.Lookup}[o.f]
	if !isQuery {
		kind = impl.Mutation
	}
	return impl.Call{Kind: kind, Shard: impl.ShardID(shard), Body: []byte(o.String())}
}

// The results name their calls, so that a client can tell whether it got the right one.
func (o operation) done() string    { return o.token + " done:" }
func (o operation) refused() string { return o.token + " refused" }

// shard is a copy of a shard, as the core sees it.
type shard struct {
	items map[string]string
	write func([]takeover.Item) bool
}

func (s shard) Get(key string) []byte {
	if value, found := s.items[key]; found {
		return []byte(value)
	}
	return nil
}

func (s shard) Scan(from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, key := range slices.Sorted(maps.Keys(s.items)) {
			if key >= from && !yield(key, s.Get(key)) {
				return
			}
		}
	}
}

// Run refuses to extend a key that is empty, so the same request could fare better later.
func (s shard) Run(body []byte) impl.Change {
	o := parse(body)
	value := o.token
	if o.f != "put" {
		value = s.items[o.key] + value
	}
	change := impl.Change{Items: []takeover.Item{{Key: o.key, Value: []byte(value)}}, Result: []byte(o.done())}
	if o.f == "extend" && value == o.token {
		change.Refused, change.Result = true, []byte(o.refused())
	}
	return change
}

func (s shard) Write(items []takeover.Item) bool { return s.write(items) }

func (s shard) read(body []byte) []byte {
	o := parse(body)
	return []byte(o.done() + s.items[o.key])
}

func hasSessions(items map[string]string) bool {
	for key := range items {
		if impl.Reserved(key) && strings.Contains(key, "/session/") {
			return true
		}
	}
	return false
}
