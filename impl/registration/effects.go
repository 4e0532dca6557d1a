package registration

import "github.com/handoff-protocols/handoff/impl/core"

// MasterEffects are what [Masters] ask of their driver. Each node has one timer, for its silence.
type MasterEffects struct {
	core.Effects[Command, Message, NodeID]
	// Submitted, unless it is zero, is the count to keep for [Registry].
	Submitted uint64
	// Nodes are records to keep, each in place of the one with the same ID.Name.
	Nodes []NodeRecord
	// Tasks are changes to the table, in order. They also tell whom to wake among waiting clients.
	Tasks []TaskChange
}

// Reset empties the effects and keeps their memory.
func (fx *MasterEffects) Reset() {
	fx.Effects.Reset()
	fx.Submitted, fx.Nodes, fx.Tasks = 0, fx.Nodes[:0], fx.Tasks[:0]
}

// TaskChange is a task to keep in place of the one with the same ID. If its status is Absent, the
// task and its result are deleted instead.
type TaskChange struct {
	Task
	// Result, unless it is nil, is to be kept beside the task.
	Result *Result
}

// Registry is what the masters' store holds, apart from results.
type Registry struct {
	Submitted uint64
	Nodes     []NodeRecord
	Tasks     []Task
}

// NodeRecord is what the masters have committed about the latest incarnation of a name. It stays
// after a removal, so that the incarnation can never come back.
type NodeRecord struct {
	ID       NodeID
	Standing Standing
	Session  uint64 // the latest whose report is committed
	Slots    int
	Launches uint64 // how many tasks have been placed on it
}

// Effects are what a [Node] asks of its driver. It proposes nothing.
type Effects struct {
	core.Effects[struct{}, Message, Timer]
	// Session, unless it is zero, is the number to keep for [Stored].
	Session uint64
	// Store are records to keep, each in place of the one with the same Seat.Slot.
	Store []Record
	// Start are tasks to run. The executor calls [Node.Exited] once for each, even if it cannot start it.
	Start []Job
	// Kill are tasks to end. One may be left from before a restart, and may never have started. The
	// executor calls [Node.Exited] when nothing is left of it.
	Kill []Job
}

// Reset empties the effects and keeps their memory.
func (fx *Effects) Reset() {
	fx.Effects.Reset()
	fx.Session, fx.Store, fx.Start, fx.Kill = 0, fx.Store[:0], fx.Start[:0], fx.Kill[:0]
}

// Job is a task as an executor knows it. Its Seat tells it from any other.
type Job struct {
	Task    TaskID
	Seat    Seat
	Payload []byte // only in Start
}

// Stored is what a node's store holds.
type Stored struct {
	Session uint64
	Records []Record
}

// Record is what a node stores about a slot. Its Seat outlives the task, so that no late launch can
// start it again, or start one that was refused.
type Record struct {
	Seat   Seat
	Task   TaskID
	Status Status // of the latest update; Absent once the final one is acknowledged
	Owed   bool   // the update that says Running is not yet acknowledged
	Result Result
}

// Timer names one of a node's timers.
type Timer uint8

// The timers.
const (
	Resend  Timer = iota // it is time to send again
	Silence              // the masters have not been heard for too long
)

func (t Timer) String() string { return core.Word(t, "resend", "silence") }
