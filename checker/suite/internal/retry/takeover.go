package retry

import (
	"maps"
	"math/rand/v2"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
	takeoverspec "github.com/handoff-protocols/handoff/spec/takeover"
)

// TakeoverBounds limit an exploration of the cores of retry on top of those of takeover.
type TakeoverBounds struct {
	Groups     int `range:"2..4" help:"replica groups"`
	Calls      int `range:"1..5" help:"mutations and reads"`
	Moves      int `range:"1..9" help:"moves, counting aborted ones"`
	Aborts     int `range:"0..9" help:"moves that an operator aborts"`
	Total      int `range:"1..99" help:"calls, moves, aborts and faults together"`
	Faults     int `range:"0..9" help:"faults of all the kinds below, together"`
	Crashes    int `range:"0..9" help:"leader changes, of the masters or of any group"`
	Losses     int `range:"0..9" help:"lost messages"`
	Duplicates int `range:"0..9" help:"duplicated messages"`
	Reorders   int `range:"0..9" help:"messages that later ones overtake"`
	Stalls     int `range:"0..9" help:"times that commits lag behind proposals"`
	Timeouts   int `range:"0..9" help:"timers that fire while an answer is on its way"`
	Deadlines  int `range:"0..9" help:"calls that reach their deadline"`
	Expiries   int `range:"0..9" help:"times that the shard's sessions expire"`
	Idles      int `range:"0..9" help:"times that the client retires its sessions"`
}

// DefaultTakeoverBounds allow any three events: a call, a move and a fault, for instance.
var DefaultTakeoverBounds = TakeoverBounds{
	Groups: 2, Calls: 2, Moves: 2, Aborts: 1, Total: 3, Faults: 1, Crashes: 1, Losses: 1, Duplicates: 1, Reorders: 1,
	Stalls: 1, Timeouts: 1, Deadlines: 1, Expiries: 1,
}

// TakeoverWorld returns a client whose shard moves. Both specs judge it.
func TakeoverWorld(b TakeoverBounds) world.World[message] {
	config := takeover.DefaultConfig()
	config.BatchBytes, config.Window = 2, 2
	c := newClient(0, 2, routeTo(core.Masters), scripted{calls: b.Calls, ofShard: []string{"append", "get"}})
	c.core.Learn(theShard, routeTo("g0"))
	return world.World[message]{
		Name:    "retry-takeover",
		Parties: append(movingCluster(config, []impl.ShardID{theShard}, b.Groups, 1), c.member()),
		Specs: []world.Spec{
			sessions(1, b.Calls).Reaching("BackOff", "Run", "Repeat", "Answer", "Forget", "Expire"),
			world.Against(takeoverspec.Spec(takeoverspec.Definition.Bounds), string(theShard)).
				Reaching("ApplyMutation", "RejectWrite", "Activate", "Delete"),
		},
		Budgets: rig.Budgets(b),
	}
}

// TakeoverRun records clients that get, put and append while two shards move among three groups.
func TakeoverRun(schedule world.Schedule, recorder *histories.Recorder) error {
	random := rand.New(rand.NewPCG(schedule.Seed, 2))
	config := takeover.DefaultConfig()
	config.BatchBytes, config.Window = 2+random.IntN(8), 1+random.IntN(4)
	budgets := map[string]int{"moves": 1 + schedule.Steps/100, "aborts": 1 + schedule.Steps/1000}
	maps.Copy(budgets, runBudgets(schedule))
	parties := append(movingCluster(config, runShards, 3, random.IntN(4)), randomClients(schedule, recorder, routeTo(core.Masters))...)
	return world.Run(world.World[message]{Parties: parties, Budgets: budgets}, schedule, recorder)
}
