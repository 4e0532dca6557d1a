package retry

import (
	"fmt"
	"math/rand/v2"

	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	impl "github.com/handoff-protocols/handoff/impl/retry"
)

// Model is the sequential model of the operations that the runs record.
const Model = "kv"

const (
	runClients   = 3
	keysPerShard = 6
)

var runShards = []impl.ShardID{"s1", "s2"}

// Run records clients that make calls of every kind, many at once, on the masters and two groups.
func Run(schedule world.Schedule, recorder *histories.Recorder) error {
	parties := []member{newGroup(impl.Masters)}
	for _, id := range runShards {
		parties = append(parties, newGroup(id))
	}
	parties = append(parties, randomClients(schedule, recorder, replicas(impl.Masters), "export", "lookup")...)
	return world.Run(world.World[message]{Parties: parties, Budgets: runBudgets(schedule)}, schedule, recorder)
}

// runBudgets are few for what leaves calls in doubt, since each such call makes a history say less.
func runBudgets(schedule world.Schedule) map[string]int {
	few := 1 + schedule.Steps/1000
	return map[string]int{"deadlines": 2 * few, "denials": few, "expiries": few, "idles": few, "redirects": schedule.Steps}
}

func randomClients(schedule world.Schedule, recorder *histories.Recorder, masters impl.Route, ofMasters ...string) (clients []member) {
	random := rand.New(rand.NewPCG(schedule.Seed, 1))
	for i := range runClients {
		callers := &randomCallers{random, recorder, 1 + random.IntN(6), ofMasters}
		clients = append(clients, newClient(i, impl.Window>>i, masters, callers).member())
	}
	return clients
}

// randomCallers share one client.
type randomCallers struct {
	random    *rand.Rand
	recorder  *histories.Recorder
	atOnce    int
	ofMasters []string // the calls that go to the masters, which the model knows nothing of
}

func (r *randomCallers) steps(c *client) []step {
	if len(c.open) >= r.atOnce {
		return nil
	}
	return []step{{Name: "is asked to make a call", Kind: world.May, Do: func(out *out) {
		if r.random.IntN(10) < len(r.ofMasters) {
			c.start(c.next(pick(r.random, r.ofMasters...), string(impl.Masters)), nil, out)
			return
		}
		key := fmt.Sprintf("%s/%d", pick(r.random, runShards...), r.random.IntN(keysPerShard))
		o := c.next(pick(r.random, "get", "get", "put", "append", "append", "extend"), key)
		c.start(o, r.invoke(o), out)
	}}}
}

func (r *randomCallers) invoke(o operation) *histories.Call {
	switch o.f {
	case "get":
		return r.recorder.Invoke("get", o.key, nil)
	case "put":
		return r.recorder.Invoke("put", o.key, o.token)
	default:
		return r.recorder.Invoke("append", o.key, o.token)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
