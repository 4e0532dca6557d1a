package retry

import (
	"maps"
	"slices"

	takeoverrig "github.com/handoff-protocols/handoff/checker/suite/internal/takeover"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// movingCluster returns takeover's masters and groups, each with a server core on top. Each party is
// one node, whose leader changes in one step.
func movingCluster(config takeover.Config, shards []impl.ShardID, groups, backlog int) []member {
	members := takeoverrig.Cluster(config, shards, groups, backlog)
	for i := range members {
		switch inner := members[i].Party.(type) {
		case *takeoverrig.Group:
			g := &movingGroup{inner: inner, shards: shards, served: map[impl.ShardID]bool{}}
			g.server, inner.Lot, members[i].Party = newLeader(g), g, g
		case *takeoverrig.Masters:
			m := &locator{Masters: inner}
			m.server, members[i].Party = newLeader(m), m
		}
	}
	return members
}

func routeTo(id core.GroupID) impl.Route {
	if id == "" {
		return nil
	}
	return impl.Route{impl.NodeID(id)}
}

// locator is the masters, who are asked only where shards are.
type locator struct {
	*takeoverrig.Masters
	server
}

func (m *locator) Receive(received message, out *out) {
	if r, ok := received.(request); ok {
		m.receive(impl.Request(r), out)
	} else {
		m.Masters.Receive(received, out)
	}
}

func (m *locator) propose(r impl.Request, _ *out) {
	panic("the masters are sent " + request(r).String())
}

func (m *locator) query(r impl.Request, out *out) {
	m.drive(out, func(fx *impl.ServerEffects) { m.core.Located(r, routeTo(m.Owner(r.Shard)), fx) })
}

// movingGroup is a replica group whose log and store are those of takeover.
type movingGroup struct {
	server
	inner  *takeoverrig.Group
	shards []impl.ShardID
	served map[impl.ShardID]bool // as of the last step
}

func (g *movingGroup) Receive(m message, out *out) {
	if r, ok := m.(request); ok {
		g.receive(impl.Request(r), out)
	} else {
		g.inner.Receive(m, out)
	}
}

func (g *movingGroup) Park(r takeoverrig.Request, out *out) {
	g.drive(out, func(fx *impl.ServerEffects) { g.core.Park(impl.Request(r.(admitted).request), fx) })
}

func (g *movingGroup) Wake(id impl.ShardID, out *out) {
	g.drive(out, func(fx *impl.ServerEffects) { g.core.Wake(id, fx) })
}

func (g *movingGroup) Steps() []step {
	steps := g.inner.Steps()
	for i, inner := range steps {
		steps[i].Do = func(out *out) {
			if inner.Do(out); inner.Kind == world.Crash {
				g.server = newLeader(g)
				clear(g.served)
			}
			g.watchServed(out)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(g.served)) {
		items, _ := g.inner.Served(id)
		steps = append(steps, g.expiry(id, items)...)
	}
	return steps
}

func (g *movingGroup) watchServed(out *out) {
	for _, id := range g.shards {
		items, serves := g.inner.Served(id)
		if !serves {
			delete(g.served, id)
			continue
		}
		if !g.served[id] {
			g.served[id] = true
			g.watch(id, out)
		}
		g.checkSweep(id, items, out)
	}
}

func (g *movingGroup) propose(r impl.Request, out *out) { g.inner.Admit(admitted{request(r), g}, out) }

func (g *movingGroup) query(r impl.Request, out *out) { g.propose(r, out) }

// admitted is a request in takeover's hands.
type admitted struct {
	request request
	group   *movingGroup
}

func (a admitted) String() string      { return a.request.String() }
func (a admitted) Shard() impl.ShardID { return a.request.Shard }
func (a admitted) Writes() bool        { return a.request.Kind.Writes() }
func (a admitted) Lose()               {}

func (a admitted) Serve(items map[string]string, finish func([]takeover.Item) bool, out *out) {
	g, r, store := a.group, impl.Request(a.request), shard{items, finish}
	switch {
	case a.Writes():
		g.drive(out, func(fx *impl.ServerEffects) { g.apply(r, store, fx, out) })
	case finish(nil):
		g.drive(out, func(fx *impl.ServerEffects) { g.core.Answer(r, store.read(r.Body), fx) })
	default:
		a.TurnAway(takeover.NotOwner, out)
	}
}

func (a admitted) TurnAway(why takeover.Admission, out *out) {
	if r := impl.Request(a.request); why == takeover.NotOwner {
		a.group.redirect(r, impl.NotOwner, routeTo(a.group.inner.Successor(r.Shard)), out)
	} else {
		a.group.redirect(r, impl.NotLeader, nil, out)
	}
}
