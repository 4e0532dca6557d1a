package bootstrap

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/bootstrap"
)

// node is a node's core and a driver.
type node struct {
	id     impl.NodeID
	config impl.Config `explore:"ignore"`
	users  users       `explore:"ignore"`
	// seeds are the peers that it is told are alive as it starts.
	seeds []impl.NodeID

	incarnation uint64
	store       *disk
	retries     []request // of clients that it was not ready for
	process
}

// process is what a restart loses.
type process struct {
	core   *impl.Node
	saving *impl.Update
	timers rig.Timers[impl.Timer]
	outbox outbox
	view   map[impl.NodeID]impl.Presence

	pulls  map[impl.NodeID]impl.Version // sent, and neither answered nor given up; each with the version of use
	owed   impl.Version                 // the highest that the node, as a member, was asked for and lacks
	cutOff bool                         // nothing arrives from the masters until it has joined
}

var deadline = impl.Timer{Kind: impl.DeadlineTimer}

func (n *node) Receive(m message, out *out) {
	if n.incarnation == 0 && n.store != nil {
		n.start(out)
	}
	switch {
	case n.core == nil || n.cutOff && m.From == impl.MastersID:
	case m.request != nil:
		n.handle(*m.request, out)
	default:
		n.drive(out, func(fx *impl.Effects) { n.core.Receive(m.Message, fx) })
	}
}

func (n *node) Waiting() bool { return n.core == nil || n.store == nil || n.owed > 0 }

func (n *node) Steps() []step {
	if n.core == nil {
		return []step{{Name: "starts", Kind: world.Must, Do: n.start}}
	}
	steps := []step{{Name: "restarts", Kind: world.Crash, Do: n.start}}
	if n.saving != nil {
		steps = append(steps,
			step{Name: "saves the schema", Kind: world.Prompt, Do: func(out *out) { n.write(out); n.drive(out, n.core.Saved) }},
			step{Name: "restarts just as the schema is saved", Kind: world.Crash, Do: func(out *out) { n.write(out); n.start(out) }})
	}
	transfers := n.outbox.steps(func(to impl.NodeID, out *out) {
		n.drive(out, func(fx *impl.Effects) { n.core.Transferred(to, fx) })
	})
	return slices.Concat(steps, transfers, n.timerSteps(), n.users.atNode(n))
}

// timerSteps makes the deadline a fault, since a healthy cluster never reaches it.
func (n *node) timerSteps() []step {
	steps := rig.TimerSteps(n.timers, n.timeout)
	for i := range steps {
		if steps[i].Name == fmt.Sprint("times out on ", deadline) {
			steps[i].Kind = world.Fault
		}
	}
	return steps
}

func (n *node) timeout(timer impl.Timer, out *out) {
	delete(n.pulls, timer.Source)
	expires := timer == deadline && n.saving == nil
	if expires {
		n.owed = 0
	}
	n.drive(out, func(fx *impl.Effects) { n.core.Timeout(timer, fx) })
	if expires && n.store == nil && n.core != nil {
		out.Break(joinerHasLimit, "%s goes on past its deadline", n.id)
	}
}

func (n *node) start(out *out) {
	var stored *impl.Schema
	if n.store != nil {
		stored = new(n.store.schema())
	}
	n.incarnation++
	n.process = process{view: map[impl.NodeID]impl.Presence{}, pulls: map[impl.NodeID]impl.Version{}}
	n.drive(out, func(fx *impl.Effects) { n.core = impl.StartNode(n.id, n.incarnation, n.config, stored, fx) })
	for _, peer := range n.seeds {
		n.setPeer(peer, impl.Alive, out)
	}
}

func (n *node) setPeer(peer impl.NodeID, presence impl.Presence, out *out) {
	if n.view[peer] = presence; presence == impl.Departed {
		delete(n.view, peer)
	}
	n.drive(out, func(fx *impl.Effects) { n.core.SetPeer(peer, presence, fx) })
}

func (n *node) write(out *out) {
	var old disk
	if n.store != nil {
		old = *n.store
	}
	n.store, n.saving, n.cutOff = new(old.after(*n.saving)), nil, false
	if n.store.version >= n.owed {
		n.owed = 0
	}
	n.users.checkStore(n.id, *n.store, out)
}

func (n *node) handle(r request, out *out) {
	ready := n.store != nil && n.store.version >= r.need
	if n.store != nil && !ready {
		n.owed = max(n.owed, r.need)
	}
	n.drive(out, func(fx *impl.Effects) {
		if r.table == "" {
			n.core.CatchUp(r.need, fx)
			return
		}
		switch table, err := n.core.Lookup(r.table, r.need, fx); {
		case ready == errors.Is(err, impl.ErrNotReady), ready && errors.Is(err, impl.ErrNoTable) != (table == impl.Table{}):
			out.Break(answersAreTrue, "%s answers %v, %v to a request that needs version %d", n.id, table, err, r.need)
		case ready:
			n.users.found(r, n.store.version, table, out)
		default:
			n.users.notReady(r, n)
		}
	})
}

// drive gives the core an input and carries out its effects.
func (n *node) drive(out *out, input func(*impl.Effects)) {
	var fx impl.Effects
	fx.Recording = true
	input(&fx)
	rig.Record(&fx.Effects, out)
	if fx.Save != nil && n.saving != nil {
		out.Break(oneAtATime, "%s starts a second save", n.id)
	} else if fx.Save != nil {
		n.saving = fx.Save
	}
	n.timers.Update(fx.Timers)
	for _, timer := range fx.Timers {
		if timer.After == 0 {
			delete(n.pulls, timer.ID.Source)
		}
	}
	for _, m := range fx.Send {
		n.checkPull(m, out)
		send(m, out)
	}
	n.outbox.add(fx.Transfers, n.config, out)
	if n.checkTimers(fx.Exit, out); fx.Exit != nil {
		n.process = process{}
	}
}

func (n *node) checkPull(m impl.Message, out *out) {
	if m.Kind != impl.Pull {
		return
	}
	_, again := n.pulls[m.To]
	if n.pulls[m.To] = m.Version; again || len(n.pulls) > int(n.config.MaxPulls) {
		out.Break(pullsAreCapped, "%s pulls from %s, and still waits for %v", n.id, m.To, slices.Sorted(maps.Keys(n.pulls)))
	}
	if m.To != impl.MastersID && n.view[m.To] != impl.Alive {
		out.Break(pullsGoToLive, "%s pulls from %s, which is %v", n.id, m.To, n.view[m.To])
	}
}

func (n *node) checkTimers(exit error, out *out) {
	_, limited := n.timers[deadline]
	switch {
	case exit != nil && (n.store != nil || !errors.Is(exit, impl.ErrNoTarget) && !errors.Is(exit, impl.ErrNoSchema)):
		out.Break(joinerHasLimit, "%s exits: %v", n.id, exit)
	case exit == nil && n.Waiting() && n.saving == nil && !limited:
		out.Break(joinerHasLimit, "%s waits without a deadline", n.id)
	case !n.Waiting() && n.saving == nil && len(n.timers) > 0:
		out.Break(restingIsSilent, "%s has %d timers set", n.id, len(n.timers))
	}
}
