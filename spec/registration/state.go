package registration

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
)

// State is one incarnation of a node, as every party sees it.
type State struct {
	Masters Masters
	Node    Node
	Slots   [maxSlots]Task // the latest task in each slot
	Used    Slot           // no slot from this one on has had a task
	Broken  Session        // the latest session that the masters have given up; only rules read it
	Net     Net
	Left    Budgets
}

// Masters is what the masters hold about the node.
type Masters struct {
	Authenticated Session // in the leader's memory; zero if it knows none
	Session       Session // the latest whose report is committed
	Launches      Number  // how many tasks have been placed
	Standing      Standing
}

// Node is the node's own side of its session.
type Node struct {
	Session Session // stored, so that no number is used twice
	Phase   Phase
}

// Task is a slot's task three times over.
type Task struct {
	Table Entry // what the masters have committed
	Held  Held  // what the node has
	Truth Truth // what really happened; only rules and the task's own process read it
}

// Entry is a task in the masters' table.
type Entry struct {
	Launch      Number
	Cancelled   Number // the slot's latest launch that a client has cancelled
	Status      Status
	Unreachable bool // nothing is known of it since the node fell silent
}

// Held is a task on the node.
type Held struct {
	Launch   Number // stored: the slot's latest that is accepted or refused; it outlives the task
	Status   Status // stored: of the latest update; none once the final one is acknowledged
	Owed     bool   // stored: the update that says running is not yet acknowledged
	Starting bool   // in memory: the executor is about to start it
	Killing  Status // in memory: it is being killed, and will end with this status
}

// Truth is what has become of the task that was placed last.
type Truth struct {
	Starts  uint8
	Alive   bool
	Outcome Status
}

// Budgets bound what clients, operators and faults may still do.
type Budgets struct{ Tasks, Cancels, Removals, Faults model.Budget }

// Standing is what the masters make of a node.
type Standing uint8

// The standings.
const (
	Unknown Standing = iota // it has not registered
	Ready                   // tasks may be placed on it
	Silent                  // it is unreachable, and may come back
	Removed                 // for ever
)

func (s Standing) String() string { return [...]string{"unknown", "ready", "silent", "removed"}[s] }

// Phase is how far the node has come in its session.
type Phase uint8

// The phases.
const (
	Down           Phase = iota // it has not started, or its disk is lost
	Authenticating              // it waits for a welcome
	Registering                 // it waits for its report to be committed
	Registered                  // it sends heartbeats and updates
	Stopped                     // it knows that it is removed
)

func (p Phase) String() string {
	return [...]string{"down", "authenticating", "registering", "registered", "stopped"}[p]
}

// Status is the state of a task.
type Status uint8

// The statuses. Those from Finished on are final.
const (
	None        Status = iota // there is no task
	Launching                 // it is placed, and the node has not said that it has it
	Running                   // the node has accepted it
	Unreachable               // shown in place of the two above while the node is silent
	Finished                  // it ended well
	Failed                    // it ended badly
	Cancelled                 // it was killed at a client's wish
	Interrupted               // the node restarted or stopped, and ended what was left of it
	Refused                   // the node lacks it and will never start it
	Gone                      // the node was removed, and the outcome is unknown
)

func (s Status) String() string {
	return [...]string{"none", "launching", "running", "unreachable", "finished", "failed", "cancelled", "interrupted", "refused", "gone"}[s]
}

// Session numbers the sessions of a node, from 1.
type Session uint32

// Number numbers the launches on a node, from 1.
type Number uint32

// Slot is a place for one task.
type Slot uint8

const maxSlots = 32

// Slots is the number of slots that one node may use in a recorded run.
func (Slot) Slots() int { return maxSlots }

func (s Slot) String() string { return fmt.Sprintf("s%d", uint8(s)) }

// Slots has one bit for each slot.
type Slots uint32

func (s Slots) String() string {
	var set model.Set[Slot]
	for slot := range maxSlots {
		if s.has(slot) {
			set.Add(Slot(slot))
		}
	}
	return set.String()
}

// Verdict gives the task in a slot a status.
type Verdict struct {
	Slot   Slot
	Status Status
}

func (s Status) open() bool { return s == Launching || s == Running }

func (s Status) final() bool { return s >= Finished }

func (s Slots) has(slot int) bool { return s&(1<<slot) != 0 }

func (s *State) tasks() []Task { return s.Slots[:s.Used] }

func (s *State) slotsWhere(is func(*Task) bool) (slots Slots) {
	for i := range s.tasks() {
		if is(&s.Slots[i]) {
			slots |= 1 << i
		}
	}
	return slots
}

func (s *State) anyTask(is func(*Task) bool) bool { return s.slotsWhere(is) != 0 }

func (e *Entry) shown() Status {
	if e.Unreachable {
		return Unreachable
	}
	return e.Status
}

func (task *Task) isHeld() bool { return task.Held.Status != None }

// oldest is the first update that is not acknowledged, or None.
func (h *Held) oldest() Status {
	switch {
	case h.Owed:
		return Running
	case h.Status.final():
		return h.Status
	default:
		return None
	}
}
