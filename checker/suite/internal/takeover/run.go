package takeover

import (
	"fmt"
	"math/rand/v2"

	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	impl "github.com/handoff-protocols/handoff/impl/takeover"
)

// Model is the sequential model of the operations that Run records.
const Model = "kv"

// Run records clients that get, put and append while two shards move among three groups.
func Run(schedule world.Schedule, recorder *histories.Recorder) error {
	random := rand.New(rand.NewPCG(schedule.Seed, 1))
	config := impl.DefaultConfig()
	config.BatchBytes, config.Window = 1+random.IntN(3), 1+random.IntN(4)
	c := &randomClients{random: random, recorder: recorder, shards: []impl.ShardID{"s1", "s2"}}
	return world.Run(world.World[fmt.Stringer]{
		Parties: cluster(config, c.shards, 3, random.IntN(4), c),
		Budgets: map[string]int{"moves": schedule.Steps, "aborts": 1 + schedule.Steps/1000},
	}, schedule, recorder)
}

// randomClients call any group, whether or not it owns the shard.
type randomClients struct {
	random   *rand.Rand
	recorder *histories.Recorder
	shards   []impl.ShardID
	calls    int
}

const (
	keysPerShard = 4
	callsAtOnce  = 4 // for each group
)

func (c *randomClients) steps(g *Group) []step {
	if len(g.parked)+len(g.reads)+len(g.log) >= callsAtOnce {
		return nil
	}
	var steps []step
	for _, f := range []string{"get", "put", "append"} {
		steps = append(steps, step{Name: "is asked to " + f, Kind: world.May, Do: func(out *out) { g.Admit(c.invoke(f), out) }})
	}
	return steps
}

func (*randomClients) check(*Group, *out) {}

func (c *randomClients) invoke(f string) *operation {
	c.calls++
	o := &operation{f: f, on: c.shards[c.random.IntN(len(c.shards))]}
	o.key = fmt.Sprintf("%s/%d", o.on, c.random.IntN(keysPerShard))
	if f == "get" {
		o.call = c.recorder.Invoke(f, o.key, nil)
	} else {
		o.argument = fmt.Sprintf("%d ", c.calls)
		o.call = c.recorder.Invoke(f, o.key, o.argument)
	}
	return o
}

type operation struct {
	f, key, argument string
	on               impl.ShardID
	call             *histories.Call
}

func (o *operation) String() string      { return o.f + " " + o.key }
func (o *operation) Shard() impl.ShardID { return o.on }
func (o *operation) Writes() bool        { return o.f != "get" }

func (o *operation) TurnAway(impl.Admission, *out) { o.call.Fail() }
func (o *operation) Lose()                         { o.call.Info() }

func (o *operation) Serve(items map[string]string, finish func([]impl.Item) bool, _ *out) {
	found, value := items[o.key], o.argument
	if o.f == "append" {
		value = found + value
	}
	switch {
	case !finish([]impl.Item{{Key: o.key, Value: []byte(value)}}):
		o.call.Fail()
	case o.Writes():
		o.call.OK(nil)
	default:
		o.call.OK(found)
	}
}
