package registration

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/impl/core"
)

var n1 = NodeID{"n1", 5}

const term = 2

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// leader commits at once whatever it proposes.
type leader struct{ *Masters }

func newLeader(config Config) leader {
	l := leader{NewMasters(config, Registry{})}
	l.Lead(term, new(MasterEffects))
	return l
}

func (l leader) hear(m Message) (fx MasterEffects) {
	l.Receive(m, &fx)
	for _, c := range fx.Propose {
		_ = l.Apply(c, &fx)
	}
	return fx
}

func (l leader) join(id NodeID, session uint64, slots int) {
	l.hear(Message{Kind: Hello, Node: id, Session: session})
	l.hear(Message{Kind: Report, Node: id, Session: session, Term: term, Slots: slots})
}

func (l leader) must(t *testing.T, op Op, ids ...TaskID) {
	t.Helper()
	for _, id := range ids {
		if err := l.Apply(Command{Op: op, Task: id}, new(MasterEffects)); err != nil {
			t.Fatal(err)
		}
	}
}

func (l leader) table() (rows []string) {
	for _, task := range l.Tasks() {
		rows = append(rows, strings.TrimSpace(fmt.Sprint(task.ID, " ", task.Status(), " ", task.Node.Name)))
	}
	return rows
}

func TestRefusedCommandsChangeNothing(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(n1, 1, 1)
	l.must(t, SubmitTask, "open", "ended")
	l.must(t, CancelTask, "ended")
	for _, c := range []struct {
		Command
		want error
	}{
		{Command{}, ErrBadCommand},
		{Command{Op: SubmitTask}, ErrBadTaskID},
		{Command{Op: SubmitTask, Task: TaskID(strings.Repeat("x", MaxName+1))}, ErrBadTaskID},
		{Command{Op: SubmitTask, Task: "new", Payload: make([]byte, MaxPayload+1)}, ErrTooLarge},
		{Command{Op: SubmitTask, Task: "ended"}, ErrTaskExists},
		{Command{Op: SubmitTask, Task: "new", Node: NodeID{Name: "n2"}}, ErrNoNode},
		{Command{Op: SubmitTask, Task: "new", Node: NodeID{Name: "n1"}}, ErrNoRoom},
		{Command{Op: CancelTask, Task: "new"}, ErrNoTask},
		{Command{Op: CancelTask, Task: "ended"}, ErrEnded},
		{Command{Op: ForgetTask, Task: "new"}, ErrNoTask},
		{Command{Op: ForgetTask, Task: "open"}, ErrNotEnded},
		{Command{Op: RemoveNode, Node: NodeID{"n1", 4}}, ErrNoNode},
	} {
		var fx MasterEffects
		if err := l.Apply(c.Command, &fx); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
		equal(t, c.want.Error(), fx, MasterEffects{})
	}
}

func TestTableHasLimits(t *testing.T) {
	for status, limit := range map[Status]int{Queued: MaxOpen, Finished: MaxTasks} {
		stored := Registry{Submitted: uint64(limit), Tasks: make([]Task, limit-1)}
		for i := range stored.Tasks {
			stored.Tasks[i] = Task{ID: TaskID(fmt.Sprint(i)), Serial: uint64(i), Known: status}
		}
		l := leader{NewMasters(DefaultConfig(), stored)}
		l.must(t, SubmitTask, "last")
		if err := l.Apply(Command{Op: SubmitTask, Task: "more"}, new(MasterEffects)); !errors.Is(err, ErrTableFull) {
			t.Errorf("with %d tasks, got %v", limit, err)
		}
	}
}

func TestOldestTasksGoToLeastBusyNodes(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(NodeID{"a", 1}, 1, 3)
	l.join(NodeID{"b", 1}, 1, 1)
	l.must(t, SubmitTask, "u", "v", "w", "x", "z", "y")
	l.join(NodeID{"c", 1}, 1, 1)
	equal(t, "table", l.table(), []string{"u launching a", "v launching b", "w launching a", "x launching a", "z launching c", "y queued"})
}

func TestTaskRunsWhereItMust(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(NodeID{"a", 1}, 1, 1)
	l.join(NodeID{"b", 1}, 1, 1)
	equal(t, "error", l.Apply(Command{Op: SubmitTask, Task: "x", Node: NodeID{Name: "b"}}, new(MasterEffects)), nil)
	equal(t, "table", l.table(), []string{"x launching b"})
}

func TestOrdersDoNotWaitForAHeartbeat(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(n1, 1, 1)
	var fx MasterEffects
	for _, op := range []Op{SubmitTask, CancelTask, CancelTask, RemoveNode, RemoveNode} {
		equal(t, "error", l.Apply(Command{Op: op, Task: "x", Node: n1}, &fx), nil)
	}
	equal(t, "sent", kinds(fx.Send), []Kind{Launch, Cancel, View})
}

func kinds(messages []Message) (all []Kind) {
	for _, m := range messages {
		all = append(all, m.Kind)
	}
	return all
}

func TestCloseOfAnEarlierConnectionIsIgnored(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(n1, 2, 1)
	l.Disconnected(n1, 1, new(MasterEffects))
	equal(t, "sessions", l.sessions, map[NodeID]uint64{n1: 2})
}

func TestOldestEndedTaskExpires(t *testing.T) {
	l := newLeader(Config{KeepEnded: 1})
	l.must(t, SubmitTask, "a", "b", "c")
	l.must(t, CancelTask, "c", "b")
	l = leader{NewMasters(Config{KeepEnded: 1}, Registry{Tasks: l.Tasks()})}
	id, _ := l.Expired()
	l.must(t, ForgetTask, id)
	_, more := l.Expired()
	equal(t, "more", more, false)
	equal(t, "table", l.table(), []string{"a queued", "c cancelled"})
}

func TestTasksAreListedInOrderFromAnySerial(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.must(t, SubmitTask, "e", "d", "c", "b", "a")
	stored := l.Tasks()
	slices.Reverse(stored)
	l = leader{NewMasters(DefaultConfig(), Registry{Submitted: 5, Tasks: stored})}
	l.must(t, CancelTask, "e", "c", "a")
	l.must(t, ForgetTask, "c", "a", "e")
	l.must(t, SubmitTask, "c")
	for serial, want := range []string{"dbc", "dbc", "bc", "bc", "c", "c", ""} {
		got := ""
		for task := range l.TasksAfter(uint64(serial)) {
			got += string(task.ID)
		}
		equal(t, fmt.Sprint("after ", serial), got, want)
	}
}

func TestUnauthenticatedAndMalformedMessagesCommitNothing(t *testing.T) {
	for name, spoil := range map[string]func(*Message){
		"nothing":           func(*Message) {},
		"another node":      func(m *Message) { m.Node.Name = "n2" },
		"another session":   func(m *Message) { m.Session++ },
		"another term":      func(m *Message) { m.Term-- },
		"no session":        func(m *Message) { m.Node.Name, m.Session = "n2", 0 },
		"too many slots":    func(m *Message) { m.Slots = MaxSlots + 1 },
		"too long a list":   func(m *Message) { m.Held = make([]Seat, MaxSlots+1) },
		"too much output":   func(m *Message) { m.Result.Output = make([]byte, MaxOutput+1) },
		"too long an error": func(m *Message) { m.Result.Error = strings.Repeat("x", MaxError+1) },
		"a payload":         func(m *Message) { m.Payload = []byte("x") },
	} {
		l := newLeader(DefaultConfig())
		l.join(n1, 1, 1)
		l.must(t, SubmitTask, "a")
		update := Message{Kind: Update, Node: n1, Session: 1, Term: term, Seat: Seat{0, 1}, Status: Running}
		report := Message{Kind: Report, Node: n1, Session: 2, Term: term}
		spoil(&update)
		spoil(&report)
		equal(t, "an update with "+name, len(l.hear(update).Propose) > 0, name == "nothing")
		l.hear(Message{Kind: Hello, Node: n1, Session: 2})
		equal(t, "a report with "+name, len(l.hear(report).Propose) > 0, name == "nothing")
	}
}

// The leader that placed the task may be a later one.
func TestUpdateOfUnknownLaunchIsNotAcknowledged(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(n1, 1, 1)
	equal(t, "sent", l.hear(Message{Kind: Update, Node: n1, Session: 1, Term: term, Seat: Seat{0, 1}, Status: Running}).Send, nil)
}

func TestOnlyAHeartbeatPutsOffSilence(t *testing.T) {
	l := newLeader(DefaultConfig())
	silence := []core.Timer[NodeID]{{ID: n1, After: DefaultConfig().Silence}}
	equal(t, "a new node's hello", l.hear(Message{Kind: Hello, Node: n1, Session: 1}).Timers, silence)
	l.join(n1, 1, 1)
	equal(t, "a heartbeat", l.hear(Message{Kind: Heartbeat, Node: n1, Session: 1, Term: term}).Timers, silence)
	equal(t, "a ready node's hello", l.hear(Message{Kind: Hello, Node: n1, Session: 2}).Timers, nil)
}

func TestLateVerdictOfSilenceIsVoid(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(n1, 1, 1)
	var fx MasterEffects
	l.Timeout(n1, &fx)
	equal(t, "sessions", len(l.sessions), 0)
	l.join(n1, 2, 1)
	_ = l.Apply(fx.Propose[0], &fx)
	equal(t, "standing", l.Node("n1").Standing, Ready)
}

func TestFollowerIsMute(t *testing.T) {
	l := newLeader(DefaultConfig())
	l.join(n1, 1, 1)
	l.Follow()
	fx := l.hear(Message{Kind: Hello, Node: n1, Session: 2})
	l.Timeout(n1, &fx)
	equal(t, "effects", fx, MasterEffects{})
}

func BenchmarkTaskInLargeCluster(b *testing.B) {
	l := newLeader(DefaultConfig())
	for i := range 1000 {
		l.join(NodeID{fmt.Sprint(i), 1}, 1, 32)
	}
	var fx MasterEffects
	for i := range 10_000 {
		_ = l.Apply(Command{Op: SubmitTask, Task: TaskID(fmt.Sprint(i))}, &fx)
	}
	for b.Loop() {
		fx.Reset()
		_ = l.Apply(Command{Op: SubmitTask, Task: "task"}, &fx)
		task := l.Task("task")
		for _, status := range []Status{Running, Finished} {
			_ = l.Apply(Command{Op: UpdateTask, Message: Message{Node: task.Node, Session: 1, Term: term, Seat: task.Seat, Status: status}}, &fx)
		}
		if err := l.Apply(Command{Op: ForgetTask, Task: "task"}, &fx); err != nil {
			b.Fatal(err)
		}
	}
}
