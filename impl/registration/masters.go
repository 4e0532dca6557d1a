package registration

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// Masters is the core of one replica of the masters.
type Masters struct {
	config Config

	// Every replica has the same.
	submitted uint64
	nodes     map[string]*member
	tasks     map[TaskID]*entry
	inOrder   []*entry         // the same, by serial
	roomy     ranking[*member] // the ready nodes with a free slot
	queued    ranking[*entry]
	ended     ranking[*entry]

	// Only the leader has these.
	term     uint64
	sessions map[NodeID]uint64 // the authenticated ones
}

// Command is an entry in the masters' log.
type Command struct {
	Op      Op
	Task    TaskID
	Payload []byte // for SubmitTask
	// Node is the incarnation to remove. For SubmitTask, a Name says where the task must run.
	Node    NodeID
	Message Message // for the operations that the core proposes
}

// Op says what a command does.
type Op uint8

// The operations. The driver proposes the first four, and never lets a client propose the others.
const (
	SubmitTask Op = iota + 1
	CancelTask
	ForgetTask // deletes a task that has ended
	RemoveNode
	RegisterNode
	UpdateTask
	MarkUnreachable
)

// The reasons for which a command has no effect.
var (
	ErrBadCommand = errors.New("the command has no valid operation")
	ErrBadTaskID  = fmt.Errorf("a task's ID must have from 1 to %d bytes", MaxName)
	ErrTooLarge   = fmt.Errorf("a task's payload may have %d bytes at most", MaxPayload)
	ErrTableFull  = fmt.Errorf("the table holds %d open tasks, or %d in all", MaxOpen, MaxTasks)
	ErrTaskExists = errors.New("a task with that ID exists")
	ErrNoTask     = errors.New("there is no such task")
	ErrEnded      = errors.New("the task has ended")
	ErrNotEnded   = errors.New("the task has not ended")
	ErrNoNode     = errors.New("there is no such node")
	ErrNoRoom     = errors.New("the node is not ready, or has no free slot")
)

// NewMasters returns a replica that does not lead, with what its store holds.
func NewMasters(config Config, stored Registry) *Masters {
	m := &Masters{config: config, submitted: stored.Submitted, nodes: map[string]*member{}, tasks: map[TaskID]*entry{}}
	for _, record := range stored.Nodes {
		m.nodes[record.ID.Name] = &member{NodeRecord: record}
	}
	for _, task := range stored.Tasks {
		e := &entry{Task: task}
		m.inOrder = append(m.inOrder, e)
		switch m.tasks[e.ID] = e; {
		case e.Known == Queued:
			m.queued.put(e)
		case e.Known.Final():
			m.ended.put(e)
		default:
			m.nodes[e.Node.Name].seat(e)
		}
	}
	slices.SortFunc(m.inOrder, func(a, b *entry) int { return cmp.Compare(a.Serial, b.Serial) })
	for _, n := range m.members() {
		m.rerank(n)
	}
	return m
}

// Apply handles a committed command. An error says why it had no effect, alike on every replica.
func (m *Masters) Apply(c Command, fx *MasterEffects) (err error) {
	switch c.Op {
	case SubmitTask:
		err = m.submit(c, fx)
	case CancelTask:
		err = m.cancel(c.Task, fx)
	case ForgetTask:
		err = m.forget(c.Task, fx)
	case RemoveNode:
		err = m.removeNode(c.Node, fx)
	case RegisterNode:
		m.register(c.Message, fx)
	case UpdateTask:
		m.update(c.Message, fx)
	case MarkUnreachable:
		m.markUnreachable(c.Message, fx)
	default:
		err = ErrBadCommand
	}
	m.dispatch(fx)
	return err
}

// Task returns a task, whose status is Absent if there is none.
func (m *Masters) Task(id TaskID) Task {
	if e := m.tasks[id]; e != nil {
		return e.Task
	}
	return Task{ID: id}
}

// Tasks returns the whole table, in the order of submission.
func (m *Masters) Tasks() []Task {
	return slices.AppendSeq(make([]Task, 0, len(m.tasks)), m.TasksAfter(0))
}

// TasksAfter yields the tasks with a higher serial, in order.
func (m *Masters) TasksAfter(serial uint64) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for _, e := range m.inOrder[m.countUpTo(serial):] {
			if !yield(e.Task) {
				return
			}
		}
	}
}

// Expired returns the oldest task that has ended, if there are more of those than KeepEnded.
func (m *Masters) Expired() (TaskID, bool) {
	if len(m.ended) <= max(m.config.KeepEnded, 0) {
		return "", false
	}
	return m.ended[0].ID, true
}

// Node returns the record of a name, whose standing is Unknown if there is none.
func (m *Masters) Node(name string) NodeRecord {
	if n := m.nodes[name]; n != nil {
		return n.NodeRecord
	}
	return NodeRecord{ID: NodeID{Name: name}}
}

// Nodes returns every record, by name.
func (m *Masters) Nodes() (records []NodeRecord) {
	for _, n := range m.members() {
		records = append(records, n.NodeRecord)
	}
	return records
}

func (m *Masters) members() []*member {
	return slices.SortedFunc(maps.Values(m.nodes), func(a, b *member) int { return cmp.Compare(a.ID.Name, b.ID.Name) })
}
