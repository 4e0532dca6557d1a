package retry

import (
	"fmt"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/retry"
	spec "github.com/handoff-protocols/handoff/spec/retry"
)

// Bounds limit an exploration of the cores.
type Bounds struct {
	Clients    int `range:"1..2" help:"clients"`
	Calls      int `range:"1..6" help:"calls of any kind, by all clients together"`
	Window     int `range:"1..8" help:"calls in one session, from its lowest unfinished one on"`
	Total      int `range:"1..99" help:"calls and faults together"`
	Faults     int `range:"0..9" help:"faults of all the kinds below, together"`
	Crashes    int `range:"0..9" help:"leader changes, of the masters or of the group"`
	Losses     int `range:"0..9" help:"lost messages"`
	Duplicates int `range:"0..9" help:"duplicated messages"`
	Reorders   int `range:"0..9" help:"messages that later ones overtake"`
	Stalls     int `range:"0..9" help:"times that commits lag behind proposals"`
	Timeouts   int `range:"0..9" help:"timers that fire while an answer is on its way"`
	Deadlines  int `range:"0..9" help:"calls that reach their deadline"`
	Redirects  int `range:"0..9" help:"requests that a leader is not ready for"`
	Denials    int `range:"0..9" help:"requests that a leader denies without committing anything"`
	Expiries   int `range:"0..9" help:"times that a shard's sessions expire"`
	Idles      int `range:"0..9" help:"times that a client retires its sessions"`
}

// DefaultBounds allow any four events: one call and three faults, or two calls and two.
var DefaultBounds = Bounds{
	Clients: 1, Calls: 2, Window: 2, Total: 4, Faults: 3, Crashes: 2, Losses: 2, Duplicates: 2, Reorders: 2,
	Stalls: 1, Timeouts: 2, Deadlines: 1, Redirects: 1, Denials: 1, Expiries: 1, Idles: 1,
}

const (
	theShard impl.ShardID = "s1"
	theKey                = string(theShard) + "/k"
)

// World returns the masters, a group with one shard, and clients that know only where the masters are.
func World(b Bounds) world.World[message] {
	menu := scripted{b.Calls, []string{"append", "extend", "get"}, []string{"export", "lookup"}}
	parties := []member{newGroup(impl.Masters), newGroup(theShard)}
	for i := range b.Clients {
		parties = append(parties, newClient(i, b.Window, replicas(impl.Masters), menu).member())
	}
	return world.World[message]{Name: "retry", Parties: parties, Specs: []world.Spec{sessions(b.Clients, 6/b.Clients)}, Budgets: rig.Budgets(b)}
}

// sessions returns the spec, with an instance for each of the first sessions of each client.
func sessions(clients, each int) world.Spec {
	var names []string
	for client := range clients {
		for session := range each {
			names = append(names, fmt.Sprintf("c%d/%d", client, session+1))
		}
	}
	return world.Against(spec.Spec(spec.Definition.Bounds), names...)
}

// scripted callers may make any of a few calls at any time.
type scripted struct {
	calls   int
	ofShard []string
	// ofMasters are each made by a fresh client, and as its only call, since they share nothing with the others.
	ofMasters []string
}

func (menu scripted) steps(c *client) (steps []step) {
	offer := func(f, key string, last bool) {
		steps = append(steps, step{Name: "is asked to " + f, Kind: world.May, Spends: "calls", Do: func(out *out) {
			if c.start(c.next(f, key), nil, out); last {
				c.started = menu.calls
			}
		}})
	}
	for _, f := range menu.ofShard {
		if c.started < menu.calls {
			offer(f, theKey, false)
		}
	}
	for _, f := range menu.ofMasters {
		if c.started == 0 {
			offer(f, string(impl.Masters), true)
		}
	}
	return steps
}
