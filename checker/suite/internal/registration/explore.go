package registration

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	impl "github.com/handoff-protocols/handoff/impl/registration"
	spec "github.com/handoff-protocols/handoff/spec/registration"
)

// Bounds limit an exploration of the cores.
type Bounds struct {
	Nodes        int `range:"1..2" help:"nodes"`
	Slots        int `range:"1..3" help:"tasks that a node holds at once"`
	Tasks        int `range:"0..9" help:"tasks that clients submit"`
	Cancels      int `range:"0..9" help:"tasks that clients may cancel, counted from the first"`
	Removals     int `range:"0..9" help:"nodes that an operator removes"`
	Total        int `range:"1..99" help:"tasks, removals and faults together"`
	Faults       int `range:"0..9" help:"faults of all the kinds below, together"`
	Crashes      int `range:"0..9" help:"restarts of a node, and changes of the masters' leader"`
	Closes       int `range:"0..9" help:"connections that close on one side"`
	Silences     int `range:"0..9" help:"times that the masters give up on a node"`
	Replacements int `range:"0..2" help:"nodes that come back with an empty disk"`
	Losses       int `range:"0..9" help:"lost messages"`
	Duplicates   int `range:"0..9" help:"duplicated messages"`
	Reorders     int `range:"0..9" help:"messages that later ones overtake"`
	Stalls       int `range:"0..9" help:"times that commits lag behind proposals"`
	Timeouts     int `range:"0..9" help:"timers that fire while an answer is on its way"`
}

// DefaultBounds allow a cancellation and any three events: a task and two faults, for instance.
var DefaultBounds = Bounds{
	Nodes: 1, Slots: 2, Tasks: 3, Cancels: 1, Removals: 1, Total: 3, Faults: 2,
	Crashes: 2, Closes: 2, Silences: 2, Replacements: 1, Losses: 2, Duplicates: 2, Reorders: 2, Stalls: 2, Timeouts: 2,
}

// World returns some nodes and their masters.
func World(b Bounds) world.World[message] {
	config := impl.DefaultConfig()
	config.Slots = b.Slots
	var incarnations []string
	for i := range b.Nodes {
		for earlier := range uint64(b.Replacements + 1) {
			incarnations = append(incarnations, impl.NodeID{Name: nodeName(i), Incarnation: earlier + 1}.String())
		}
	}
	return world.World[message]{
		Name:    "registration",
		Parties: cluster(config, b.Nodes, limits{uint64(b.Faults) + 1, uint64(b.Replacements) + 1}, scripted{uint64(b.Cancels)}),
		Specs:   []world.Spec{world.Against(spec.Spec(spec.Definition.Bounds), incarnations...)},
		Budgets: rig.Budgets(b),
	}
}

// scripted clients may give any command at any time. It commits in one step, since nothing happens
// when it is proposed.
type scripted struct{ cancels uint64 }

func (s scripted) steps(m *masters) []step {
	offer := func(name, spends string, c impl.Command) step {
		return step{Name: name, Kind: world.May, Spends: spends, Do: func(out *out) {
			if m.apply(c, out) != nil {
				out.Skip()
			}
		}}
	}
	next := impl.TaskID(fmt.Sprint("t", len(m.store.tasks)+1))
	steps := []step{offer("commits the task "+string(next), "tasks", submission(next))}
	for _, task := range m.core.Tasks() {
		if !task.Cancelling && task.Serial <= s.cancels {
			steps = append(steps, offer("commits the cancellation of "+string(task.ID), "", impl.Command{Op: impl.CancelTask, Task: task.ID}))
		}
	}
	for _, n := range m.core.Nodes() {
		if n.Standing != impl.Removed {
			steps = append(steps, offer("commits the removal of "+n.ID.String(), "removals", impl.Command{Op: impl.RemoveNode, Node: n.ID}))
		}
	}
	return steps
}

// submission gives a task its ID as its payload.
func submission(id impl.TaskID) impl.Command {
	return impl.Command{Op: impl.SubmitTask, Task: id, Payload: []byte(id)}
}

// watch shows the spec all that a client could look up: each node, and the latest task in each slot.
func (scripted) watch(m *masters, out *out) {
	for _, n := range m.core.Nodes() {
		observe(n.ID, out, "ShowNode", histories.Text("standing", n.Standing.String()))
	}
	tasks := m.core.Tasks()
	slices.SortStableFunc(tasks, func(a, b impl.Task) int { return cmp.Compare(a.Seat.Launch, b.Seat.Launch) })
	for i, task := range tasks {
		replaced := slices.ContainsFunc(tasks[i+1:], func(next impl.Task) bool { return next.Node == task.Node && next.Seat.Slot == task.Seat.Slot })
		if task.Seat.Launch > 0 && !replaced {
			observe(task.Node, out, "ShowTask", histories.Number("slot", task.Seat.Slot), histories.Text("status", task.Status().String()))
		}
	}
}
