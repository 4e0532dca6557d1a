package registration

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	impl "github.com/handoff-protocols/handoff/impl/registration"
)

// masters are the masters' core, with a driver around it.
type masters struct {
	config  impl.Config
	clients clients `explore:"ignore"`

	core        *impl.Masters
	term        uint64
	store       store
	log         rig.Log[entry]
	timers      rig.Timers[impl.NodeID]
	connections map[impl.NodeID]uint64 // the session that each carries
}

// clients are the source of the masters' commands and look-ups.
type clients interface {
	steps(m *masters) []step
	// watch looks at the masters after each commit.
	watch(m *masters, out *out)
}

// entry is a command, and the client's call that waits for it, if any.
type entry struct {
	impl.Command
	call *histories.Call
}

func (e entry) String() string {
	switch {
	case e.Op == impl.MarkUnreachable:
		return fmt.Sprint("that ", e.Message.Node, " is unreachable")
	case e.Op > impl.RemoveNode:
		return message(e.Message).String()
	default:
		return "a client's command"
	}
}

func newMasters(config impl.Config, c clients) *masters {
	m := &masters{config: config, clients: c, store: newStore()}
	m.restart(nil, new(out))
	return m
}

func (m *masters) Receive(received message, out *out) {
	if received.Kind == impl.Hello {
		m.connections[received.Node] = max(m.connections[received.Node], received.Session)
	}
	m.drive(out, func(fx *impl.MasterEffects) { m.core.Receive(impl.Message(received), fx) })
}

// Waiting says that a client waits for something that a node must do.
func (m *masters) Waiting() bool {
	return slices.ContainsFunc(m.core.Nodes(), func(n impl.NodeRecord) bool { return n.Standing == impl.Silent }) ||
		slices.ContainsFunc(m.core.Tasks(), func(t impl.Task) bool {
			return t.Known == impl.Launching || t.Unreachable || t.Cancelling && !t.Known.Final()
		})
}

// Steps has silence as a fault, since a healthy node never keeps it.
func (m *masters) Steps() []step {
	steps := slices.Concat(rig.LogSteps(&m.log, m.commit, m.restart, m.reelect), m.clients.steps(m))
	for _, id := range slices.SortedFunc(maps.Keys(m.timers), compareIDs) {
		steps = append(steps, step{Name: fmt.Sprint("has heard nothing from ", id), Kind: world.Fault, Spends: "silences", Do: func(out *out) { m.timeout(id, out) }})
	}
	for _, id := range slices.SortedFunc(maps.Keys(m.connections), compareIDs) {
		steps = append(steps, step{Name: fmt.Sprint("loses the connection to ", id), Kind: world.Fault, Spends: "closes", Do: func(out *out) {
			m.drive(out, func(fx *impl.MasterEffects) { m.core.Disconnected(id, m.connections[id], fx) })
			delete(m.connections, id)
		}})
	}
	return steps
}

func compareIDs(a, b impl.NodeID) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Incarnation, b.Incarnation))
}

// drive gives the core an input and carries out its effects. Messages go by name, so those for one
// incarnation may reach the next.
func (m *masters) drive(out *out, input func(*impl.MasterEffects)) *impl.MasterEffects {
	fx := recording()
	input(fx)
	rig.Record(&fx.Effects, out)
	m.store.update(fx, out)
	for _, c := range fx.Propose {
		m.log = append(m.log, entry{Command: c})
	}
	for _, sent := range fx.Send {
		out.Send(sent.Node.Name, message(sent))
	}
	m.timers.Update(fx.Timers)
	for _, n := range m.core.Nodes() {
		if _, set := m.timers[n.ID]; n.Standing == impl.Ready && !set {
			out.Break(noticesSilence, "%v is ready, and has no timer", n.ID)
		}
	}
	return fx
}

func recording() *impl.MasterEffects {
	var fx impl.MasterEffects
	fx.Recording = true
	return &fx
}

// apply gives a command to the leader, and to a follower that has just been made from the store.
func (m *masters) apply(c impl.Command, out *out) (err error) {
	follower, followed := impl.NewMasters(m.config, m.store.registry()), recording()
	followerErr := follower.Apply(c, followed)
	led := m.drive(out, func(fx *impl.MasterEffects) { err = m.core.Apply(c, fx) })
	m.clients.watch(m, out)
	checkAgreement(led, followed, err, followerErr, out)
	m.store.check(m.core, out)
	if err == nil {
		m.store.checkDone(c, out)
	}
	return err
}

func (m *masters) commit(e entry, out *out) {
	if err := m.apply(e.Command, out); e.call != nil {
		answer(e.call, err)
	}
}

func (m *masters) timeout(id impl.NodeID, out *out) {
	delete(m.timers, id)
	delete(m.connections, id)
	fx := m.drive(out, func(fx *impl.MasterEffects) { m.core.Timeout(id, fx) })
	if n := m.core.Node(id.Name); n.ID == id && n.Standing == impl.Ready && len(fx.Propose) == 0 {
		out.Break(noticesSilence, "%v is silent, and stays ready", id)
	}
}

func (m *masters) restart(lost []entry, out *out) {
	for _, e := range lost {
		if e.call != nil {
			e.call.Info()
		}
	}
	m.core = impl.NewMasters(m.config, m.store.registry())
	m.reelect(out)
}

func (m *masters) reelect(out *out) {
	m.core.Follow()
	m.term++
	m.timers, m.connections = nil, map[impl.NodeID]uint64{}
	m.drive(out, func(fx *impl.MasterEffects) { m.core.Lead(m.term, fx) })
}
