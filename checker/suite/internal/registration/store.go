package registration

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	impl "github.com/handoff-protocols/handoff/impl/registration"
)

// The spec follows one node, and knows nothing of replicas, the queue or results. These rules cover them.
const (
	replicasAgree = "a follower does what the leader does, and sends nothing"
	tableIsStored = "the store holds what clients are shown"
	placedOnce    = "a task is placed once, and its outcome stays"
	noIdleSlot    = "no task waits while a ready node has a free slot"
	noStrandedJob = "an open task is on a node that is not removed"
	resultIsTrue  = "a task's result is its own"
	commandIsDone = "a command that succeeds has its effect"
)

// store is the masters' disk.
type store struct {
	submitted uint64
	nodes     map[string]impl.NodeRecord
	tasks     map[impl.TaskID]impl.Task
	results   map[impl.TaskID]impl.Result
}

func newStore() store {
	return store{nodes: map[string]impl.NodeRecord{}, tasks: map[impl.TaskID]impl.Task{}, results: map[impl.TaskID]impl.Result{}}
}

func (s *store) registry() impl.Registry {
	return impl.Registry{Submitted: s.submitted, Nodes: inKeyOrder(s.nodes), Tasks: inKeyOrder(s.tasks)}
}

func inKeyOrder[K ~string, V any](items map[K]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(items)) {
		values = append(values, items[key])
	}
	return values
}

func (s *store) update(fx *impl.MasterEffects, out *out) {
	s.submitted = max(s.submitted, fx.Submitted)
	for _, record := range fx.Nodes {
		s.nodes[record.ID.Name] = record
	}
	for _, change := range fx.Tasks {
		s.change(change, out)
	}
}

func (s *store) change(c impl.TaskChange, out *out) {
	old := s.tasks[c.ID]
	if c.Known == impl.Absent && old.Known.Final() {
		delete(s.tasks, c.ID)
		delete(s.results, c.ID)
		return
	}
	if old.Known.Final() || c.Known < old.Known || old.Known > impl.Queued && (old.Node != c.Node || old.Seat != c.Seat) {
		out.Break(placedOnce, "%s was %v on %v, and is %v on %v", c.ID, old.Known, old.Node, c.Known, c.Node)
	}
	if s.tasks[c.ID] = c.Task; c.Result != nil {
		s.results[c.ID] = *c.Result
	}
}

func checkAgreement(leader, follower *impl.MasterEffects, leaderErr, followerErr error, out *out) {
	committed := impl.MasterEffects{Submitted: leader.Submitted, Nodes: leader.Nodes, Tasks: leader.Tasks}
	committed.Recording, committed.Committed = true, leader.Committed
	if !errors.Is(leaderErr, followerErr) || !reflect.DeepEqual(&committed, follower) {
		out.Break(replicasAgree, "the leader commits %v, and a follower made from the store %v, with %d messages and %d timers",
			leader.Committed, follower.Committed, len(follower.Send), len(follower.Timers))
	}
}

func (s *store) check(core *impl.Masters, out *out) {
	tasks, load := core.Tasks(), map[string]int{}
	for _, task := range tasks {
		if s.checkTask(core.Task(task.ID), out); task.Known > impl.Queued && !task.Known.Final() {
			load[task.Node.Name]++
		}
	}
	waits := slices.ContainsFunc(tasks, func(task impl.Task) bool { return task.Known == impl.Queued })
	for _, n := range core.Nodes() {
		if n != s.nodes[n.ID.Name] {
			out.Break(tableIsStored, "%v is shown as %v and stored as %v", n.ID, n, s.nodes[n.ID.Name])
		}
		if waits && n.Standing == impl.Ready && load[n.ID.Name] < n.Slots {
			out.Break(noIdleSlot, "%v has a free slot", n.ID)
		}
	}
	if nodes := core.Nodes(); len(tasks) != len(s.tasks) || len(nodes) != len(s.nodes) {
		out.Break(tableIsStored, "%d tasks and %d nodes are shown, and %d and %d stored", len(tasks), len(nodes), len(s.tasks), len(s.nodes))
	}
}

func (s *store) checkTask(task impl.Task, out *out) {
	n, result := s.nodes[task.Node.Name], s.results[task.ID]
	switch {
	case !reflect.DeepEqual(task, s.tasks[task.ID]) || task.Serial > s.submitted:
		out.Break(tableIsStored, "%s is shown as %v and stored as %v", task.ID, task, s.tasks[task.ID])
	case task.Known > impl.Queued && !task.Known.Final() && (n.ID != task.Node || n.Standing == impl.Removed):
		out.Break(noStrandedJob, "%s is %v on %v", task.ID, task.Known, task.Node)
	case task.Known != impl.Finished && task.Known != impl.Failed:
	case string(result.Output) != string(task.ID) || result.Code != exitCode(task.Seat) || (result.Code == 0) != (task.Known == impl.Finished):
		out.Break(resultIsTrue, "%s has %v with the result %v", task.ID, task.Known, result)
	}
}

func (s *store) checkDone(c impl.Command, out *out) {
	task, exists := s.tasks[c.Task]
	if c.Op == impl.SubmitTask && (!exists || c.Node.Name != "" && task.Node.Name != c.Node.Name) ||
		c.Op == impl.CancelTask && !task.Cancelling || c.Op == impl.ForgetTask && exists ||
		c.Op == impl.RemoveNode && (s.nodes[c.Node.Name].ID != c.Node || s.nodes[c.Node.Name].Standing != impl.Removed) {
		out.Break(commandIsDone, "the masters accept a command on %s%s, and do not carry it out", c.Task, c.Node.Name)
	}
}
