package sequential

import (
	"slices"
	"strings"
)

// TaskAnswer is what a client is told about a task: a status, or how a command went.
type TaskAnswer string

// The answers that the model gives a meaning. Absent is both a status and a refusal.
const (
	TaskOK     TaskAnswer = "ok"
	TaskExists TaskAnswer = "exists" // refuses a submission
	TaskEnded  TaskAnswer = "ended"  // refuses a cancellation
	TaskOpen   TaskAnswer = "open"   // refuses to forget
	TaskAbsent TaskAnswer = "absent"
)

var (
	openStatuses  = []TaskAnswer{"queued", "launching", "running"} // in the order of a task's life
	finalStatuses = []TaskAnswer{"finished", "failed", "interrupted", "gone"}
	// These are final too, and come only after a cancellation.
	cancelledStatuses = []TaskAnswer{"cancelled", "refused"}
)

// TaskInput is an operation on one task. Nodes move a task on unseen, so an input holds the answer
// that was seen, or none if the operation is in doubt.
type TaskInput struct {
	function string
	seen     TaskAnswer
}

// SubmitTask adds the task, unless it exists.
func SubmitTask() TaskInput { return TaskInput{function: "submit"} }

// CancelTask asks for the task to be stopped, unless it has ended.
func CancelTask(seen TaskAnswer) TaskInput { return TaskInput{"cancel", seen} }

// ForgetTask deletes the task, if it has ended.
func ForgetTask(seen TaskAnswer) TaskInput { return TaskInput{"forget", seen} }

// TaskStatus looks the task up. A final status may be followed by a space and the task's result.
func TaskStatus(seen TaskAnswer) TaskInput { return TaskInput{"status", seen} }

func (in TaskInput) String() string { return in.function }

// Task is what clients have learnt of one task. The zero value is absent.
type Task struct {
	exists, cancelled, ended bool
	reached                  int        // a position in openStatuses
	outcome                  TaskAnswer // once it has been seen
}

func (t Task) String() string {
	switch {
	case !t.exists:
		return string(TaskAbsent)
	case t.outcome != "":
		return string(t.outcome)
	case t.ended:
		return "a final status"
	case t.cancelled:
		return string(openStatuses[t.reached]) + " or later, with a cancellation"
	default:
		return string(openStatuses[t.reached]) + " or later, without a cancellation"
	}
}

// TaskTable is one task in a table. It exists from its submission until it is forgotten, and goes
// from queued through launching and running to a final status, which never changes. Once placed,
// it may be unreachable for a while. It is cancelled or refused only after a cancellation.
func TaskTable() Model[Task, TaskInput, TaskAnswer] {
	return Model[Task, TaskInput, TaskAnswer]{Name: "tasks", Apply: applyTask}
}

func applyTask(t Task, in TaskInput) (Task, TaskAnswer) {
	switch {
	case in.function == "submit" && t.exists:
		return t, TaskExists
	case in.function == "submit":
		return Task{exists: true}, TaskOK
	case !t.exists:
		return t, TaskAbsent
	case in.function == "cancel":
		return t.cancel(in.seen)
	case in.function == "forget" && in.seen == TaskOpen && !t.ended:
		return t, TaskOpen
	case in.function == "forget":
		return Task{}, TaskOK
	default:
		return t.show(in.seen)
	}
}

// cancel leaves no task in the queue: one that was there ends at once.
func (t Task) cancel(seen TaskAnswer) (Task, TaskAnswer) {
	if t.ended || seen == TaskEnded {
		t.ended = true
		return t, TaskEnded
	}
	t.cancelled, t.reached = true, max(t.reached, 1)
	return t, TaskOK
}

// show moves the task on to a status if it can get there, and otherwise says where it is.
func (t Task) show(seen TaskAnswer) (Task, TaskAnswer) {
	status, _, _ := strings.Cut(string(seen), " ")
	isFinal := slices.Contains(finalStatuses, TaskAnswer(status)) || t.cancelled && slices.Contains(cancelledStatuses, TaskAnswer(status))
	switch stage := slices.Index(openStatuses, seen); {
	case isFinal && (t.outcome == "" || t.outcome == seen):
		t.ended, t.outcome = true, seen
	case !t.ended && stage >= t.reached:
		t.reached = stage
	case !t.ended && seen == "unreachable":
		t.reached = max(t.reached, 1)
	default:
		return t, TaskAnswer(t.String())
	}
	return t, seen
}
