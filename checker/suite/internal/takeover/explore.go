package takeover

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/takeover"
	spec "github.com/handoff-protocols/handoff/spec/takeover"
)

// Bounds limit an exploration of the cores.
type Bounds struct {
	Groups     int `range:"2..4" help:"replica groups"`
	Moves      int `range:"1..9" help:"moves, counting aborted ones"`
	Aborts     int `range:"0..9" help:"moves that an operator aborts"`
	Writes     int `range:"0..9" help:"writes by clients"`
	Backlog    int `range:"0..9" help:"mutations that may be unacknowledged at the fence"`
	Total      int `range:"1..99" help:"moves, aborts, writes and faults together"`
	Faults     int `range:"0..9" help:"faults of all the kinds below, together"`
	Crashes    int `range:"0..9" help:"leader changes, of the masters or of any group"`
	Losses     int `range:"0..9" help:"lost messages"`
	Duplicates int `range:"0..9" help:"duplicated messages"`
	Reorders   int `range:"0..9" help:"messages that later ones overtake"`
	Stalls     int `range:"0..9" help:"times that commits lag behind proposals"`
	Timeouts   int `range:"0..9" help:"timers that fire while an answer is on its way"`
}

// DefaultBounds allow any four events: a move, a write and two faults, for instance.
var DefaultBounds = Bounds{
	Groups: 2, Moves: 2, Aborts: 1, Writes: 2, Backlog: 1, Total: 4,
	Faults: 2, Crashes: 2, Losses: 2, Duplicates: 2, Reorders: 2, Stalls: 2, Timeouts: 2,
}

const theShard impl.ShardID = "s1"

// World returns one shard and the parties that move it. Batches hold one item, so that even this
// little data takes several.
func World(b Bounds) world.World[fmt.Stringer] {
	config := impl.DefaultConfig()
	config.BatchBytes, config.Window = 1, 2
	return world.World[fmt.Stringer]{
		Name:    "takeover",
		Parties: cluster(config, []impl.ShardID{theShard}, b.Groups, b.Backlog, scripted{}),
		Specs:   []world.Spec{world.Against(spec.Spec(spec.Definition.Bounds), string(theShard))},
		Budgets: rig.Budgets(b),
	}
}

// The spec counts writes and knows nothing of items. These rules tie the store to that count.
const (
	itemsAreRight  = "the items of a group that serves are those that the acknowledged writes left"
	copyIsGone     = "a deleted copy leaves nothing in the store"
	onlyOwnerReads = "only a group that serves answers a read"
)

// scripted clients write what the number of the write dictates, so that the right contents of a
// copy follow from how many writes it holds.
type scripted struct{}

func (scripted) steps(g *Group) []step {
	return []step{
		{Name: "is asked to write", Kind: world.May, Spends: "writes", Do: func(out *out) {
			if admission := g.Admit(nextWrite{}, out); admission != impl.Admitted && admission != impl.Wait {
				out.Skip()
			}
		}},
		// This read may have been admitted at any earlier time.
		{Name: "has a quorum for a read", Kind: world.May, Do: func(out *out) {
			if g.finishRead(nextWrite{}, out) && !serves(g.store[theShard]) {
				out.Break(onlyOwnerReads, "%s answers a read", g.id)
			}
		}},
	}
}

func (scripted) check(g *Group, out *out) {
	switch shard := g.store[theShard]; {
	case shard == nil:
	case serves(shard):
		want := map[string]string{}
		for range shard.record.Held.Sequence {
			Change(want, nextWrite{}.run(want))
		}
		if !maps.Equal(shard.items, want) {
			out.Break(itemsAreRight, "%s serves %v after %d writes, which left %v", g.id, shard.items, shard.record.Held.Sequence, want)
		}
	case shard.record.Phase <= impl.Refused && len(shard.items)+len(shard.log) > 0:
		out.Break(copyIsGone, "%s still stores %v and %d mutations", g.id, shard.items, len(shard.log))
	}
}

func serves(shard *storedShard) bool {
	return shard != nil && (shard.record.Phase == impl.Serving || shard.record.Phase == impl.Sending)
}

// nextWrite counts up one key, and creates and deletes another by turns.
type nextWrite struct{}

func (nextWrite) run(items map[string]string) []impl.Item {
	count, _ := strconv.Atoi(items["b"]) // zero if there is none
	return []impl.Item{{Key: "a", Deleted: count%2 == 1}, {Key: "b", Value: []byte(strconv.Itoa(count + 1))}}
}

func (w nextWrite) Serve(items map[string]string, finish func([]impl.Item) bool, _ *out) {
	finish(w.run(items))
}

func (nextWrite) String() string                { return "a write" }
func (nextWrite) Shard() impl.ShardID           { return theShard }
func (nextWrite) Writes() bool                  { return true }
func (nextWrite) TurnAway(impl.Admission, *out) {}
func (nextWrite) Lose()                         {}
