package registration

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	impl "github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// Model is the sequential model of the operations that Run records.
const Model = "tasks"

// TaskTable reads operations on tasks from a history. The key is a task's ID, and the result of
// each operation is a [sequential.TaskAnswer].
func TaskTable() replay.Model {
	return replay.NewModel(sequential.TaskTable(), decode, "submit", "cancel", "forget", "status")
}

func decode(op *histories.Operation) (sequential.TaskInput, sequential.TaskAnswer, error) {
	var seen sequential.TaskAnswer
	if op.Outcome == histories.OK {
		text, ok := op.Output.Text()
		if seen = sequential.TaskAnswer(text); !ok {
			return sequential.TaskInput{}, "", fmt.Errorf("the result of %s must be a string, and %.80s is not one", op.F, op.Output)
		}
	}
	switch op.F {
	case "submit":
		return sequential.SubmitTask(), seen, nil
	case "cancel":
		return sequential.CancelTask(seen), seen, nil
	case "forget":
		return sequential.ForgetTask(seen), seen, nil
	default:
		return sequential.TaskStatus(seen), seen, nil
	}
}

const (
	runNodes    = 3
	callsAtOnce = 4
	recentTasks = 8 // those that clients take an interest in
	fullTable   = 24
)

// Run records clients that submit, cancel, forget and look up tasks on three nodes, which an
// operator now and then removes.
func Run(schedule world.Schedule, recorder *histories.Recorder) error {
	random := rand.New(rand.NewPCG(schedule.Seed, 1))
	config := impl.DefaultConfig()
	config.Slots, config.KeepEnded = 1+random.IntN(4), recentTasks/2
	c := &randomClients{random: random, recorder: recorder}
	return world.Run(world.World[message]{
		Parties: cluster(config, runNodes, limits{math.MaxUint64, math.MaxUint64}, c),
		Budgets: map[string]int{"closes": schedule.Steps, "silences": schedule.Steps, "replacements": 1 + schedule.Steps/500, "removals": runNodes - 1},
	}, schedule, recorder)
}

type randomClients struct {
	random   *rand.Rand
	recorder *histories.Recorder
	tasks    int
	lookUps  []lookUp // waiting for their quorum
}

type lookUp struct {
	task impl.TaskID
	call *histories.Call
}

func (*randomClients) watch(*masters, *out) {}

func (c *randomClients) steps(m *masters) (steps []step) {
	for i, l := range c.lookUps {
		steps = append(steps, step{Name: "has a quorum", Kind: world.Must, Do: func(*out) {
			c.lookUps = slices.Delete(c.lookUps, i, i+1)
			l.call.OK(m.show(l.task))
		}})
	}
	if len(m.log)+len(c.lookUps) >= callsAtOnce {
		return steps
	}
	return append(steps,
		step{Name: "is given a command", Kind: world.May, Do: func(*out) { c.command(m) }},
		step{Name: "is asked for a status", Kind: world.May, Do: func(*out) {
			task := c.recentTask()
			c.lookUps = append(c.lookUps, lookUp{task, c.recorder.Invoke("status", string(task), nil)})
		}},
		step{Name: "is told to remove a node", Kind: world.May, Spends: "removals", Do: func(out *out) {
			if c.random.IntN(300) > 0 {
				out.Skip()
				return
			}
			m.log = append(m.log, entry{Command: impl.Command{Op: impl.RemoveNode, Node: m.core.Node(c.anyNode()).ID}})
		}})
}

func (c *randomClients) command(m *masters) {
	propose := func(f string, command impl.Command) {
		m.log = append(m.log, entry{command, c.recorder.Invoke(f, string(command.Task), nil)})
	}
	if expired, found := m.core.Expired(); found {
		propose("forget", impl.Command{Op: impl.ForgetTask, Task: expired})
	}
	switch choice := c.random.IntN(10); {
	case choice < 6 && len(m.store.tasks) < fullTable:
		c.tasks++
		propose("submit", submission(taskID(c.tasks)))
	case choice == 6:
		pinned := submission(c.recentTask())
		pinned.Node.Name = c.anyNode()
		propose("submit", pinned)
	case choice == 7:
		propose("forget", impl.Command{Op: impl.ForgetTask, Task: c.recentTask()})
	default:
		propose("cancel", impl.Command{Op: impl.CancelTask, Task: c.recentTask()})
	}
}

func (c *randomClients) anyNode() string { return nodeName(c.random.IntN(runNodes)) }

func (c *randomClients) recentTask() impl.TaskID {
	return taskID(max(c.tasks+1-c.random.IntN(recentTasks), 1))
}

func taskID(number int) impl.TaskID { return impl.TaskID(fmt.Sprint("t", number)) }

// show answers a look-up.
func (m *masters) show(id impl.TaskID) string {
	status := m.core.Task(id).Status()
	if status == impl.Finished || status == impl.Failed {
		return fmt.Sprintf("%v with %s", status, m.store.results[id].Output)
	}
	return status.String()
}

// answer ends a call. A refusal that says nothing of the task is a failure.
func answer(call *histories.Call, err error) {
	switch {
	case err == nil:
		call.OK(sequential.TaskOK)
	case errors.Is(err, impl.ErrTaskExists):
		call.OK(sequential.TaskExists)
	case errors.Is(err, impl.ErrEnded):
		call.OK(sequential.TaskEnded)
	case errors.Is(err, impl.ErrNotEnded):
		call.OK(sequential.TaskOpen)
	case errors.Is(err, impl.ErrNoTask):
		call.OK(sequential.TaskAbsent)
	default:
		call.Fail()
	}
}
