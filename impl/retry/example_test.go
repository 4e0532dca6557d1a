package retry_test

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// store is a shard in memory. A mutation names a key, and appends a star to it.
type store map[string][]byte

func (s store) Get(key string) []byte { return s[key] }

func (s store) Scan(from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, key := range slices.Sorted(maps.Keys(s)) {
			if key >= from && !yield(key, s[key]) {
				return
			}
		}
	}
}

func (s store) Run(key []byte) retry.Change {
	value := append(slices.Clip(s[string(key)]), '*')
	return retry.Change{Items: []takeover.Item{{Key: string(key), Value: value}}, Result: value}
}

func (s store) Write(items []takeover.Item) bool {
	for _, item := range items {
		if s[item.Key] = item.Value; item.Deleted {
			delete(s, item.Key)
		}
	}
	return true
}

// The reply to a mutation is lost. The retry gets the original result, and changes nothing.
func Example() {
	shard, server := store{}, retry.NewServer(retry.DefaultServerConfig())
	server.Lead()
	serve := func(r retry.Request) retry.Reply {
		var fx retry.ServerEffects
		server.Receive(r, &fx)
		if err := server.Apply(fx.Propose[0], shard, &fx); err != nil { // once it is committed
			panic(err)
		}
		fmt.Printf("%v: %v\n", r.Kind, fx.Send[0].Status)
		return fx.Send[0]
	}

	client, _ := retry.NewClient("7f3a", retry.DefaultClientConfig(), retry.Route{"master"})
	client.Learn("s1", retry.Route{"node-1", "node-2"})
	var fx retry.ClientEffects
	call, _ := client.Start(retry.Call{Kind: retry.Mutation, Shard: "s1", Body: []byte("k")}, &fx)
	client.Receive(serve(fx.Send[0]), &fx)
	serve(fx.Send[1])
	client.Timeout(retry.TimerID{Call: call}, &fx)
	client.Receive(serve(fx.Send[2]), &fx)

	fmt.Printf("%v, with the result %s; the key holds %s\n", fx.Ended[0].Outcome, fx.Ended[0].Result, shard["k"])
	// Output:
	// open: done
	// mutation: done
	// mutation: done
	// applied, with the result *; the key holds *
}
