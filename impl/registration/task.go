package registration

import (
	"strings"

	"github.com/handoff-protocols/handoff/impl/core"
)

// TaskID names a task. The client chooses it, so submitting twice makes one task.
type TaskID string

// Task is an entry in the masters' table.
type Task struct {
	ID      TaskID
	Serial  uint64 // its place in the order of submission
	Payload []byte // what the executor is given; dropped when the task ends
	Node    NodeID // zero until it is placed
	Seat    Seat

	Known       Status // the latest that is committed
	Unreachable bool   // its node has not accounted for it since falling silent
	Cancelling  bool   // a client has cancelled it
}

// Status is what clients are shown.
func (t Task) Status() Status {
	if t.Unreachable {
		return Unreachable
	}
	return t.Known
}

// Seat is where a task is on its node. No two tasks of one incarnation have the same.
type Seat struct {
	Slot   uint16
	Launch uint64 // counts the tasks placed on the node
}

// Status is the state of a task.
type Status uint8

// The statuses. Those from Finished on are final.
const (
	Absent      Status = iota // there is no such task
	Queued                    // it waits for a free slot
	Launching                 // it is placed, and its node has not said that it has it
	Running                   // its node has accepted it
	Unreachable               // it was launching or running when its node fell silent
	Finished                  // it ended well
	Failed                    // it ended badly, or could not be started
	Cancelled                 // a client took it from the queue, or had it killed
	Interrupted               // its node restarted, and ended what was left of it
	Refused                   // it was cancelled before its node had it, and will never start
	Gone                      // its node was removed, and its outcome is unknown
)

func (s Status) String() string {
	return core.Word(s, "absent", "queued", "launching", "running", "unreachable", "finished", "failed", "cancelled", "interrupted", "refused", "gone")
}

// Final reports whether the status will never change.
func (s Status) Final() bool { return s >= Finished }

// follows returns the status that an update needs to find, or Absent if no node may send it.
func (s Status) follows() Status {
	switch s {
	case Running, Refused:
		return Launching
	case Finished, Failed, Cancelled, Interrupted:
		return Running
	default:
		return Absent
	}
}

// Result is what an executor says of a task that has ended.
type Result struct {
	Code   int    // zero is success
	Error  string // why it could not be run, or what ended it
	Killed bool   // it did not end by itself
	Output []byte
	// Truncated says that the start of Output is missing.
	Truncated bool
}

func (r Result) succeeded() bool { return r.Code == 0 && r.Error == "" && !r.Killed }

func (r Result) withinLimits() Result {
	if excess := len(r.Output) - MaxOutput; excess > 0 {
		r.Output, r.Truncated = append([]byte(nil), r.Output[excess:]...), true
	}
	if len(r.Error) > MaxError {
		r.Error = strings.ToValidUTF8(r.Error[:MaxError], "")
	}
	return r
}
