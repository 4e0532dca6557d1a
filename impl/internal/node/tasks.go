package node

import (
	"fmt"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
)

// Runner runs tasks in the background. After either call it brings about one [Node.Exited], in a
// later turn, unless one is already on its way.
type Runner interface {
	Start(registration.Job)
	Kill(registration.Job)
}

// tasks drives the node's core of registration.
type tasks struct {
	core    *registration.Node
	fx      registration.Effects
	timers  timers.Set[registration.Timer]
	runner  Runner
	masters string // the leader that the session is with
	stored  storedSteps
}

// storedSteps are the steps of the latest write, kept in that write so that a crash cannot come
// between them.
type storedSteps struct {
	Number uint64
	Steps  []histories.Step
}

func (n *Node) startTasks(config Config) {
	settings, t := n.Tuning.Registration, &n.tasks
	if config.Slots > 0 {
		settings.Slots = config.Slots
	}
	session, _ := member.Get[uint64](&n.Base, sessionKey)
	stored := registration.Stored{Session: session, Records: member.All[registration.Record](&n.Base, slotsPrefix)}
	t.core = registration.NewNode(wire.Registrant(n.Self.Name), settings, stored)
	t.runner, t.fx.Recording = config.Runner, n.Recording()
	t.stored, _ = member.Get[storedSteps](&n.Base, lastStepsKey)
	n.RecordStored(t.stored.Number, t.stored.Steps)
	n.withTasks(t.core.Start)
}

// withTasks gives the core an input, and carries out the effects.
func (n *Node) withTasks(input func(*registration.Effects)) {
	t := &n.tasks
	registered := t.core.Registered()
	input(&t.fx)
	if t.fx.Session != 0 || len(t.fx.Store) > 0 {
		n.storeTasks()
	} else {
		n.Note(nil, t.fx.Local)
	}
	if n.Err() == nil {
		n.runJobs()
	}
	for _, m := range t.fx.Send {
		member.SendToGroup(&n.Base, api.Masters, n.Masters, wire.RegistrationKind, m)
	}
	t.timers.Update(t.fx.Timers, n.Now, n.Random)
	if t.fx.Reset(); t.core.Registered() != registered {
		n.Log.Info("registration changed", "registered", !registered)
		n.ReportSoon()
	}
	if t.core.Stopped() {
		n.Exit(member.ErrRemoved)
	}
}

func (n *Node) storeTasks() {
	t := &n.tasks
	if t.fx.Session != 0 {
		member.Set(&n.Base, sessionKey, t.fx.Session)
	}
	for _, record := range t.fx.Store {
		member.Set(&n.Base, fmt.Sprint(slotsPrefix, record.Seat.Slot), record)
	}
	if n.Recording() {
		t.stored = storedSteps{t.stored.Number + 1, t.fx.Local}
		member.Set(&n.Base, lastStepsKey, t.stored)
	}
	n.Sync()
	n.RecordStored(t.stored.Number, t.fx.Local)
}

func (n *Node) runJobs() {
	for _, job := range n.tasks.fx.Start {
		n.tasks.runner.Start(job)
	}
	for _, job := range n.tasks.fx.Kill {
		n.tasks.runner.Kill(job)
	}
}

func (n *Node) receiveRegistration(frame wire.Frame) error {
	m, err := wire.Decode[registration.Message](frame.Body)
	if err == nil {
		n.withTasks(func(fx *registration.Effects) { n.tasks.core.Receive(m, fx) })
	}
	return err
}

// Exited says that nothing is left of a task.
func (n *Node) Exited(seat registration.Seat, result registration.Result) {
	n.withTasks(func(fx *registration.Effects) { n.tasks.core.Exited(seat, result, fx) })
}

// Reconnect authenticates with the masters again, which touches no task.
func (n *Node) Reconnect() {
	n.tasks.masters = n.Masters
	n.withTasks(n.tasks.core.Reconnect)
}

// followMasters opens a session with a new leader at once, without waiting for silence.
func (n *Node) followMasters() {
	if n.Masters != n.tasks.masters {
		n.Reconnect()
	}
}

func (n *Node) advanceTasks() {
	n.tasks.timers.Fire(n.Now, func(timer registration.Timer) {
		n.withTasks(func(fx *registration.Effects) { n.tasks.core.Timeout(timer, fx) })
	})
}
