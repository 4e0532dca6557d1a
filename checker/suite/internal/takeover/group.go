package takeover

import (
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/takeover"
)

// group is a replica group: the core, with a driver around it.
type group struct {
	id      core.GroupID
	config  impl.Config
	clients clients `explore:"ignore"`

	core   *impl.Group
	store  store
	log    rig.Log[entry]
	timers rig.Timers[impl.ShardID]
	loads  []impl.Load
	parked []request
	reads  []request // waiting for their quorum
}

// clients are the source of a group's requests.
type clients interface {
	// steps lists the calls that clients can make on a group.
	steps(g *group) []step
	// check looks at a group after each of its steps.
	check(g *group, out *out)
}

// request is a client's call.
type request interface {
	fmt.Stringer
	shard() impl.ShardID
	writes() bool
	// run returns what the request changes in a shard, which it may remember something of.
	run(items map[string]string) []impl.Item
	end(outcome histories.Outcome)
}

// entry is either the core's own or a client's write.
type entry struct {
	message message
	write   request
}

func (e entry) String() string {
	if e.write != nil {
		return e.write.String()
	}
	return e.message.String()
}

func newGroup(id core.GroupID, config impl.Config, c clients) *group {
	g := &group{id: id, config: config, clients: c, store: store{}}
	g.restart(nil, new(out))
	return g
}

func (g *group) Receive(m message, out *out) {
	g.drive(out, func(fx *impl.Effects) { g.core.Receive(impl.Message(m), fx) })
}

func (g *group) Waiting() bool { return len(g.parked) > 0 }

func (g *group) Steps() []step {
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
func (g *group) drive(out *out, input func(*impl.Effects)) {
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

func (g *group) wake(id impl.ShardID, out *out) {
	parked := g.parked
	g.parked = nil
	for _, r := range parked {
		if r.shard() == id {
			g.admit(r, out)
		} else {
			g.parked = append(g.parked, r)
		}
	}
}

func (g *group) admit(r request, out *out) (admission impl.Admission) {
	g.drive(out, func(fx *impl.Effects) {
		if r.writes() {
			admission = g.core.AdmitWrite(r.shard(), fx)
		} else {
			admission = g.core.AdmitRead(r.shard(), fx)
		}
	})
	switch {
	case admission == impl.Wait:
		g.parked = append(g.parked, r)
	case admission != impl.Admitted:
		r.end(histories.Fail)
	case r.writes():
		g.log = append(g.log, entry{write: r})
	default:
		g.reads = append(g.reads, r)
	}
	return admission
}

func (g *group) apply(e entry, out *out) {
	g.drive(out, func(fx *impl.Effects) {
		if r := e.write; r == nil {
			g.core.Apply(impl.Message(e.message), fx)
		} else {
			r.end(outcome(g.core.ApplyWrite(r.shard(), r.run(g.store.items(r.shard())), fx)))
		}
	})
}

func (g *group) finishRead(r request, out *out) (answered bool) {
	g.drive(out, func(fx *impl.Effects) { answered = g.core.FinishRead(r.shard(), fx) })
	r.run(g.store.items(r.shard()))
	r.end(outcome(answered))
	return answered
}

func outcome(happened bool) histories.Outcome {
	if happened {
		return histories.OK
	}
	return histories.Fail
}

func (g *group) timeout(id impl.ShardID, out *out) {
	g.drive(out, func(fx *impl.Effects) { g.core.Timeout(id, fx) })
}

func (g *group) restart(lost []entry, out *out) {
	for _, e := range lost {
		if e.write != nil {
			e.write.end(histories.Info)
		}
	}
	for _, r := range slices.Concat(g.parked, g.reads) {
		r.end(histories.Fail)
	}
	g.timers, g.loads, g.parked, g.reads = nil, nil, nil, nil
	g.core = impl.NewGroup(g.id, g.config, g.store.records())
	g.drive(out, g.core.Lead)
}

// reelect leaves reads of the store under way, so that they end in the new term.
func (g *group) reelect(out *out) {
	g.drive(out, g.core.Follow)
	g.timers = nil
	g.drive(out, g.core.Lead)
}
