package workload_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/workload"
)

var status = api.Status{
	Members: []api.MemberStatus{
		{Member: api.Member{Name: "m1", Group: api.Masters}},
		{Member: api.Member{Name: "n1", Group: "g1"}, State: api.Down},
		{Member: api.Member{Name: "n2", Group: "g2"}},
		{Member: api.Member{Name: "n3", Group: "g3"}},
	},
	Shards:   []api.ShardStatus{{ID: "s0", Owner: "g1"}, {ID: "s1", Owner: "g1", Epoch: 2, Move: &api.MoveStatus{To: "g2"}}},
	Draining: []string{"g3"},
}

func run(seed uint64) (calls, audit []workload.Call) {
	g := workload.New(seed, workload.Config{})
	for range 2000 {
		call := g.Next()
		g.Ended(call, "", nil)
		if calls = append(calls, call); len(calls)%4 == 0 {
			if call, drawn := g.Operate(status); drawn {
				calls = append(calls, call)
			}
		}
	}
	return calls, g.Audit()
}

func TestASeedGivesTheSameCalls(t *testing.T) {
	first, _ := run(1)
	again, _ := run(1)
	if diff := cmp.Diff(first, again); diff != "" {
		t.Error(diff)
	}
	if other, _ := run(2); cmp.Equal(first, other) {
		t.Error("two seeds gave the same calls")
	}
}

func TestEveryKindIsDrawn(t *testing.T) {
	calls, _ := run(1)
	var counts workload.Mix
	for _, call := range calls {
		counts[call.Kind]++
		if call.Kind == workload.Replace && call.Old != "n1" || call.Kind == workload.Move && call.String() != "move s0 g2" {
			t.Errorf("%v makes no sense", call)
		}
	}
	for kind, count := range counts {
		if count == 0 && workload.Kind(kind) != workload.Status {
			t.Errorf("there was no %v", workload.Kind(kind))
		}
	}
}

func TestWritesCanBeChecked(t *testing.T) {
	calls, audit := run(1)
	read, values, appended := map[string]bool{}, map[string]bool{"": false}, map[string]bool{}
	for _, call := range audit {
		read[call.Key] = true
	}
	for _, call := range calls {
		if !call.Kind.OnKey() || call.Kind == workload.Get {
			continue
		}
		if before, seen := appended[call.Key]; seen && before != (call.Kind == workload.Append) {
			t.Errorf("%v could hide an append", call)
		}
		if values[call.Value] || !read[call.Key] {
			t.Errorf("%v repeats a value, or is never read", call)
		}
		values[call.Value], appended[call.Key] = call.Value != "", call.Kind == workload.Append
	}
}
