package takeover

import (
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/takeover"
)

// Group is a replica group: the core, with a driver around it.
type Group struct {
	id      core.GroupID
	config  impl.Config
	clients clients `explore:"ignore"`

	core   *impl.Group
	store  store
	log    rig.Log[entry]
	timers rig.Timers[impl.ShardID]
	loads  []impl.Load
	parked []Request
	reads  []Request // waiting for their quorum

	// Lot, if it is set, holds the requests that must wait.
	Lot Lot
}

// Lot parks requests, and has them admitted again when it is woken.
type Lot interface {
	Park(r Request, out *out)
	Wake(id impl.ShardID, out *out)
}

// clients are the source of a group's requests.
type clients interface {
	// steps lists the calls that clients can make on a group.
	steps(g *Group) []step
	// check looks at a group after each of its steps.
	check(g *Group, out *out)
}

// Request is a client's call. One of its last three methods ends it.
type Request interface {
	fmt.Stringer
	Shard() impl.ShardID
	Writes() bool
	// Serve is called when a write commits or a read has its quorum. It must call finish once, with
	// what it changes in the shard's items, and is told whether the group still serves.
	Serve(items map[string]string, finish func([]impl.Item) bool, out *out)
	// TurnAway says that the request did not reach the log, and never will.
	TurnAway(why impl.Admission, out *out)
	// Lose says that the leader crashed with the request in its log.
	Lose()
}

// entry is either the core's own or a client's write.
type entry struct {
	message message
	write   Request
}

func (e entry) String() string {
	if e.write != nil {
		return e.write.String()
	}
	return e.message.String()
}

func newGroup(id core.GroupID, config impl.Config, c clients) *Group {
	g := &Group{id: id, config: config, clients: c, store: store{}}
	g.restart(nil, new(out))
	return g
}

// Receive handles a message of takeover.
func (g *Group) Receive(m fmt.Stringer, out *out) {
	g.drive(out, func(fx *impl.Effects) { g.core.Receive(impl.Message(m.(message)), fx) })
}

// Waiting reports whether a request is parked.
func (g *Group) Waiting() bool { return len(g.parked) > 0 }

// Served returns the items of a shard, if the group serves it.
func (g *Group) Served(id impl.ShardID) (items map[string]string, served bool) {
	return g.store.items(id), serves(g.store[id])
}

// Successor returns the group that a fenced shard is being handed to, if any.
func (g *Group) Successor(id impl.ShardID) core.GroupID {
	if record := g.core.Record(id); record.Phase == impl.Fenced {
		return record.Move.Destination
	}
	return ""
}

// Steps lists what the group can do on its own.
func (g *Group) Steps() []world.Step[fmt.Stringer] {
	steps := slices.Concat(rig.LogSteps(&g.log, g.apply, g.restart, g.reelect), rig.TimerSteps(g.timers, g.timeout), g.clients.steps(g))
	for i, load := range g.loads {
		steps = append(steps, step{Name: "reads its store from " + position(load.From), Kind: world.Must, Do: func(out *out) {
			g.loads = slices.Delete(g.loads, i, i+1)
			g.drive(out, func(fx *impl.Effects) { g.store.load(load, g.core, fx) })
		}})
	}
	for i, read := range g.reads {
		steps = append(steps, step{Name: "has a quorum for " + read.String(), Kind: world.Must, Do: func(out *out) {
			g.reads = slices.Delete(g.reads, i, i+1)
			g.finishRead(read, out)
		}})
	}
	return steps
}

// drive gives the core an input and carries out its effects.
func (g *Group) drive(out *out, input func(*impl.Effects)) {
	var fx impl.Effects
	fx.Recording = true
	input(&fx)
	rig.Record(&fx.Effects, out)
	for _, update := range fx.Store {
		g.store.update(update)
	}
	for _, m := range fx.Propose {
		g.log = append(g.log, entry{message: message(m)})
	}
	send(fx.Send, out)
	g.timers.Update(fx.Timers)
	g.loads = append(g.loads, fx.Loads...)
	g.clients.check(g, out)
	for _, id := range fx.Wake {
		g.wake(id, out)
	}
}

func (g *Group) wake(id impl.ShardID, out *out) {
	if g.Lot != nil {
		g.Lot.Wake(id, out)
	}
	parked := g.parked
	g.parked = nil
	for _, r := range parked {
		if r.Shard() == id {
			g.Admit(r, out)
		} else {
			g.parked = append(g.parked, r)
		}
	}
}

// Admit takes a request, and sees it through to its end.
func (g *Group) Admit(r Request, out *out) (admission impl.Admission) {
	g.drive(out, func(fx *impl.Effects) {
		if r.Writes() {
			admission = g.core.AdmitWrite(r.Shard(), fx)
		} else {
			admission = g.core.AdmitRead(r.Shard(), fx)
		}
	})
	switch {
	case admission == impl.Wait && g.Lot != nil:
		g.Lot.Park(r, out)
	case admission == impl.Wait:
		g.parked = append(g.parked, r)
	case admission != impl.Admitted:
		r.TurnAway(admission, out)
	case r.Writes():
		g.log = append(g.log, entry{write: r})
	default:
		g.reads = append(g.reads, r)
	}
	return admission
}

func (g *Group) apply(e entry, out *out) {
	g.drive(out, func(fx *impl.Effects) {
		if r := e.write; r == nil {
			g.core.Apply(impl.Message(e.message), fx)
		} else {
			r.Serve(g.store.items(r.Shard()), func(items []impl.Item) bool { return g.core.ApplyWrite(r.Shard(), items, fx) }, out)
		}
	})
}

func (g *Group) finishRead(r Request, out *out) (answered bool) {
	g.drive(out, func(fx *impl.Effects) { answered = g.core.FinishRead(r.Shard(), fx) })
	r.Serve(g.store.items(r.Shard()), func([]impl.Item) bool { return answered }, out)
	return answered
}

func (g *Group) timeout(id impl.ShardID, out *out) {
	g.drive(out, func(fx *impl.Effects) { g.core.Timeout(id, fx) })
}

func (g *Group) restart(lost []entry, out *out) {
	for _, e := range lost {
		if e.write != nil {
			e.write.Lose()
		}
	}
	for _, r := range slices.Concat(g.parked, g.reads) {
		r.TurnAway(impl.NotLeader, out)
	}
	g.timers, g.loads, g.parked, g.reads = nil, nil, nil, nil
	g.core = impl.NewGroup(g.id, g.config, g.store.records())
	g.drive(out, g.core.Lead)
}

// reelect leaves reads of the store under way, so that they end in the new term.
func (g *Group) reelect(out *out) {
	g.drive(out, g.core.Follow)
	g.timers = nil
	g.drive(out, g.core.Lead)
}
