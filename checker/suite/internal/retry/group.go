package retry

import (
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	takeoverrig "github.com/handoff-protocols/handoff/checker/suite/internal/takeover"
	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// group is a replicated party with one shard that never moves. The leader's place goes round its nodes.
type group struct {
	server
	shard impl.ShardID
	items map[string]string
	log   rig.Log[entry]

	nodes    impl.Route  // from the leader on
	electing bool        // nobody leads yet
	down     impl.NodeID // the last leader, if it crashed
	next     impl.Status // how the leader will turn the next request away, if at all
}

// entry is a proposal. Only the leader that made it has the client's connection.
type entry struct {
	request
	orphaned bool
}

// replicas returns the nodes of the group that holds a shard. The group has the shard's name.
func replicas(id impl.ShardID) impl.Route {
	return impl.Route{impl.NodeID(id + "/a"), impl.NodeID(id + "/b")}
}

func newGroup(id impl.ShardID) member {
	g := &group{shard: id, items: map[string]string{}, nodes: replicas(id)}
	g.server = newLeader(g)
	return member{Name: string(id), Party: g}
}

func (g *group) Receive(m message, out *out) {
	switch r := impl.Request(m.(request)); {
	case r.To == g.down:
	case g.electing:
		follow(g.core, r, out)
	case r.To != g.nodes[0]:
		core := newCore()
		core.Follow(g.nodes)
		follow(core, r, out)
	case g.next == impl.Denied:
		g.next = 0
		g.drive(out, func(fx *impl.ServerEffects) { g.core.Deny(r, nil, fx) })
	case g.next == impl.NotReady:
		g.next = 0
		g.redirect(r, impl.NotReady, nil, out)
	default:
		g.receive(r, out)
	}
}

// follow gives a request to a replica that does not lead.
func follow(core *impl.Server, r impl.Request, out *out) {
	(&server{core: core, host: follower{}}).receive(r, out)
}

type follower struct{}

func (follower) propose(r impl.Request, out *out) {
	out.Break(onlyLeaders, "%s takes %v", r.To, request(r))
}

func (f follower) query(r impl.Request, out *out) { f.propose(r, out) }

func (g *group) Steps() []step {
	if g.electing {
		return []step{{Name: "elects a leader", Kind: world.Must, Do: g.elect}}
	}
	steps := slices.Concat(rig.LogSteps(&g.log, g.commit, g.crash, g.stepDown), g.expiry(g.shard, g.items))
	if g.next == 0 {
		steps = append(steps,
			step{Name: "will deny a request", Kind: world.Fault, Spends: "denials", Do: func(*out) { g.next = impl.Denied }},
			step{Name: "will not be ready for a request", Kind: world.Fault, Spends: "redirects", Do: func(*out) { g.next = impl.NotReady }})
	}
	return steps
}

func (g *group) propose(r impl.Request, _ *out) { g.log = append(g.log, entry{request: request(r)}) }

func (g *group) query(r impl.Request, out *out) {
	g.drive(out, func(fx *impl.ServerEffects) {
		if r.Kind == impl.Locate {
			g.core.Located(r, replicas(r.Shard), fx)
		} else {
			g.core.Answer(r, shard{items: g.items}.read(r.Body), fx)
		}
	})
}

func (g *group) commit(e entry, out *out) {
	g.drive(out, func(fx *impl.ServerEffects) {
		if g.apply(impl.Request(e.request), shard{g.items, g.write}, fx, out); e.orphaned {
			fx.Send = nil
		}
	})
	g.checkSweep(g.shard, g.items, out)
}

func (g *group) write(items []takeover.Item) bool {
	takeoverrig.Change(g.items, items)
	return true
}

// crash leaves the node silent until the next change of leader.
func (g *group) crash(_ []entry, _ *out) {
	g.core, g.down = newCore(), g.nodes[0]
	g.startElection()
}

func (g *group) stepDown(out *out) {
	g.core.Follow(nil)
	for i, e := range g.log {
		if g.log[i].orphaned = true; !e.orphaned {
			g.drive(out, func(fx *impl.ServerEffects) { g.core.Abandon(impl.Request(e.request), fx) })
		}
	}
	g.down = ""
	g.startElection()
}

func (g *group) startElection() {
	g.electing, g.timers, g.nodes = true, nil, slices.Concat(g.nodes[1:], g.nodes[:1])
}

func (g *group) elect(out *out) {
	g.electing = false
	g.core.Lead()
	g.watch(g.shard, out)
	g.checkSweep(g.shard, g.items, out)
}
