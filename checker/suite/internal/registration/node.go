package registration

import (
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/registration"
)

// What the spec takes the node's word for. The driver checks what really came out.
const (
	startsOnce     = "the executor starts a task once, in a free slot, as it was submitted"
	storedFirst    = "the node stores what it acts on"
	endedMeansDead = "the node says that a task has ended only when nothing is left of it"
	noticesSilence = "each side notices when the other falls silent"
	stopsOnce      = "a node that has stopped does nothing more"
	calmSessions   = "a node opens another session only after a fault"
)

// node is a machine: the node's core, a driver, a disk and an executor.
type node struct {
	id     impl.NodeID
	config impl.Config
	most   limits

	core    *impl.Node
	session uint64                 // on disk
	records map[uint16]impl.Record // on disk
	timers  rig.Timers[impl.Timer]

	started   map[uint16]uint64 // each slot's latest launch
	processes map[uint16]process
}

// limits are the most that a node may count up to.
type limits struct{ sessions, incarnations uint64 }

// process outlives the node's own, as a child does.
type process struct {
	job   impl.Job
	dying bool
}

func newNode(name string, config impl.Config, most limits) *node {
	n := &node{id: impl.NodeID{Name: name}, config: config, most: most}
	n.format()
	return n
}

func (n *node) format() {
	n.id.Incarnation++
	n.core, n.session, n.timers = nil, 0, nil
	n.records, n.started, n.processes = map[uint16]impl.Record{}, map[uint16]uint64{}, map[uint16]process{}
}

func (n *node) Receive(m message, out *out) {
	if n.core != nil {
		n.drive(out, func(fx *impl.Effects) { n.core.Receive(impl.Message(m), fx) })
	}
}

func (n *node) Waiting() bool { return n.core == nil || !n.core.Registered() && !n.core.Stopped() }

func (n *node) Steps() []step {
	if n.core == nil {
		return []step{{Name: "boots", Kind: world.Must, Do: n.boot}}
	}
	steps := []step{{Name: "crashes and restarts", Kind: world.Crash, Do: n.boot}}
	if n.id.Incarnation < n.most.incarnations {
		steps = append(steps, step{Name: "is replaced by one with an empty disk", Kind: world.Fault, Spends: "replacements", Do: n.replace})
	}
	if _, set := n.timers[impl.Resend]; set {
		steps = append(steps, step{Name: "times out on resend", Kind: world.Timer, Do: n.timeout(impl.Resend)})
	}
	if _, set := n.timers[impl.Silence]; set {
		steps = append(steps, step{Name: "gives up on its connection", Kind: world.Fault, Spends: "closes", Do: n.timeout(impl.Silence)})
	}
	for _, slot := range slices.Sorted(maps.Keys(n.processes)) {
		steps = append(steps, n.endings(n.processes[slot])...)
	}
	return steps
}

// endings lets a task end by itself even while it is being killed. Every second launch fails.
func (n *node) endings(p process) []step {
	end := func(verb string, kind world.Kind, result impl.Result) step {
		return step{Name: fmt.Sprint("sees ", p.job.Task, verb), Kind: kind, Do: func(out *out) {
			delete(n.processes, p.job.Seat.Slot)
			n.drive(out, func(fx *impl.Effects) { n.core.Exited(p.job.Seat, result, fx) })
		}}
	}
	steps := []step{end(" exit", world.May, impl.Result{Code: exitCode(p.job.Seat), Output: []byte(p.job.Task)})}
	if p.dying {
		steps = append(steps, end(" die", world.Must, impl.Result{Killed: true}))
	}
	return steps
}

func exitCode(seat impl.Seat) int { return int(seat.Launch+1) % 2 }

func (n *node) boot(out *out) {
	for slot, p := range n.processes {
		n.processes[slot] = process{job: p.job}
	}
	n.core, n.timers = impl.NewNode(n.id, n.config, impl.Stored{Session: n.session, Records: slices.Collect(maps.Values(n.records))}), nil
	n.drive(out, n.core.Start)
}

func (n *node) replace(out *out) {
	observe(n.id, out, "LoseDisk")
	n.format()
	n.boot(out)
}

func (n *node) timeout(timer impl.Timer) func(*out) {
	return func(out *out) {
		delete(n.timers, timer)
		n.drive(out, func(fx *impl.Effects) { n.core.Timeout(timer, fx) })
	}
}

// drive gives the core an input and carries out its effects.
func (n *node) drive(out *out, input func(*impl.Effects)) {
	var fx impl.Effects
	fx.Recording = true
	input(&fx)
	n.session = max(n.session, fx.Session)
	for _, record := range fx.Store {
		n.records[record.Seat.Slot] = record
	}
	rig.Record(&fx.Effects, out)
	for _, job := range fx.Start {
		n.start(job, out)
	}
	for _, job := range fx.Kill {
		if p := n.processes[job.Seat.Slot]; p.job.Seat == job.Seat {
			n.processes[job.Seat.Slot] = process{p.job, true}
		} else {
			out.Break(endedMeansDead, "%v kills %s, which does not run", n.id, job.Task)
		}
	}
	for _, m := range fx.Send {
		n.checkSent(m, out)
		out.Send(string(core.Masters), message(m))
	}
	n.timers.Update(fx.Timers)
	n.check(out)
}

func (n *node) start(job impl.Job, out *out) {
	slot := job.Seat.Slot
	if _, busy := n.processes[slot]; busy || job.Seat.Launch <= n.started[slot] || int(slot) >= n.config.Slots || string(job.Payload) != string(job.Task) {
		out.Break(startsOnce, "%v starts %s in slot %d", n.id, job.Task, slot)
	}
	n.started[slot], n.processes[slot] = job.Seat.Launch, process{job: job}
}

func (n *node) checkSent(m impl.Message, out *out) {
	record := n.records[m.Seat.Slot]
	switch {
	case m.Session != n.session, m.Kind == impl.Update && (record.Seat != m.Seat || m.Status.Final() && record.Status != m.Status):
		out.Break(storedFirst, "%v sends %v, which is not on its disk", n.id, message(m))
	case m.Status.Final() && n.processes[m.Seat.Slot].job.Seat == m.Seat:
		out.Break(endedMeansDead, "%v sends %v while the task runs", n.id, message(m))
	}
}

func (n *node) check(out *out) {
	for _, slot := range slices.Sorted(maps.Keys(n.records)) {
		if _, runs := n.processes[slot]; n.records[slot].Status == impl.Running && !runs {
			out.Break(storedFirst, "%v has %s on its disk as running, and it does not run", n.id, n.records[slot].Task)
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(n.processes)) {
		if job := n.processes[slot].job; n.records[slot].Seat != job.Seat || n.core.Stopped() {
			out.Break(storedFirst, "%v has lost track of %s, which runs", n.id, job.Task)
		}
	}
	_, sends := n.timers[impl.Resend]
	if _, listens := n.timers[impl.Silence]; sends != listens || n.core.Registered() && !sends {
		out.Break(noticesSilence, "%v has only one of its timers set, or none", n.id)
	}
	if n.core.Stopped() && sends {
		out.Break(stopsOnce, "%v says that it has stopped, and goes on sending", n.id)
	}
	if n.session > n.most.sessions {
		out.Break(calmSessions, "%v opens session %d", n.id, n.session)
	}
}
