package api

// TaskSpec is a task to run.
type TaskSpec struct {
	// ID names the task. If it is empty, the client makes one up.
	ID string `json:"id"`
	// Command is a name from the list of the node's operator, not a path.
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Node is where the task must run. If it is empty, the masters choose.
	Node string `json:"node,omitempty"`
}

// Task is what the masters know of a task.
type Task struct {
	TaskSpec
	Status TaskStatus `json:"status"`
	// Result is set once the node has reported the end. Listings leave out its output.
	Result *TaskResult `json:"result,omitempty"`
}

// TaskResult is how a task ended.
type TaskResult struct {
	ExitCode int    `json:"exit_code"`
	Error    string `json:"error,omitempty"` // why it could not be run, or what ended it
	Output   []byte `json:"output,omitempty"`
	// Truncated says that the start of the output is missing.
	Truncated bool `json:"truncated,omitempty"`
}

// TaskStatus is the state of a task.
type TaskStatus string

// The statuses that may still change.
const (
	Queued      TaskStatus = "queued"      // it waits for a free slot
	Launching   TaskStatus = "launching"   // it is placed on a node, which has not yet accepted it
	Running     TaskStatus = "running"     // its node has accepted it
	Unreachable TaskStatus = "unreachable" // its node has fallen silent, and may come back
)

// The final statuses.
const (
	Finished    TaskStatus = "finished"    // it ended well
	Failed      TaskStatus = "failed"      // it ended badly, or could not be started
	Cancelled   TaskStatus = "cancelled"   // it was taken from the queue, or killed
	Interrupted TaskStatus = "interrupted" // its node restarted
	Refused     TaskStatus = "refused"     // it was cancelled on its way to its node, and never started
	Gone        TaskStatus = "gone"        // its node was removed, and its outcome is unknown
)

// Final reports whether the status will never change.
func (s TaskStatus) Final() bool {
	return s != Queued && s != Launching && s != Running && s != Unreachable
}
