package registration

import "github.com/handoff-protocols/handoff/model"

// The rules that known bugs break.
const (
	neverDead      = "a running task is never declared dead"
	trueOutcome    = "a task's reported outcome is its true one"
	reconciled     = "placement uses reconciled state"
	removalIsFinal = "removal is final"
	becomesUsable  = "a reachable node becomes usable"
)

func rules() []model.Rule[State] {
	return model.Rules(
		model.Always("a task starts at most once", func(s *State) bool { return !s.anyTask((*Task).startedTwice) }),
		model.Always(neverDead, (*State).neverDead),
		model.Always(trueOutcome, (*State).outcomesAreTrue),
		model.Always("only a task that a client has cancelled is cancelled or refused", (*State).cancelledOnRequest),
		model.Always("the node keeps a task until its outcome is committed", (*State).keptUntilCommitted),
		model.Always("only a session that was authenticated is registered", (*State).wasAuthenticated),
		model.Always("a node stops only if it is removed", (*State).stopsOnlyIfRemoved),
		model.Always("a removed node has no open task", (*State).removedHasNoTask),
		model.Always("an ended task is never shown as unreachable", func(s *State) bool { return !s.anyTask((*Task).endedOutOfReach) }),
		model.EveryStep("a task's status only moves forward, and a final one never changes", onlyForward),
		model.EveryStep("authentication costs no task", authenticationIsHarmless),
		model.EveryStep(reconciled, placementIsReconciled),
		model.EveryStep(removalIsFinal, func(before, after *State) bool { return !before.removed() || after.removed() }),
		model.After("a view ends only a session that the masters have given up", "RegisterAgain", (*State).wasGivenUp),
		model.After("a client is shown no outcome but the true one", "ShowTask", (*State).showsTruth),
		model.After("a removed node is never listed as live", "ShowNode", (*State).showsRemoval),

		model.LeadsTo(becomesUsable, (*State).member, (*State).usableOrLeft),
		eventually("a placed task starts or ends", (*Task).launching),
		eventually("a cancelled task ends", (*Task).cancelling),
		eventually("an interrupted task ends", (*Task).interrupted),
		eventually("every outcome reaches the masters, and the node then forgets the task", (*Task).unacknowledged),
		eventually("the tasks of a node that comes back are reachable again", (*Task).unreachable),
		model.LeadsTo("a removed node stops, and its tasks end", (*State).removed, (*State).still),

		model.SomeStep("the node authenticates again with a final update in flight", authenticatedMidUpdate),
		model.SomeStep("a report that crossed a launch is committed", reportCrossedLaunch),
		model.Sometimes("a cancellation overtakes its launch", func(s *State) bool { return s.anyShown(Refused) }),
		model.Sometimes("a cancellation comes too late", func(s *State) bool { return s.anyTask((*Task).finishedAnyway) }),
		model.Sometimes("a restart interrupts a task", func(s *State) bool { return s.anyShown(Interrupted) }),
		model.Sometimes("a task ends while it is unreachable", func(s *State) bool { return s.anyTask((*Task).finishedUnseen) }),
		model.Sometimes("a task runs on after its node is removed", (*State).runsWhileGone),
	)
}

// eventually says that no task stays in some condition, unless its node is removed or lost.
func eventually(name string, is func(*Task) bool) model.Rule[State] {
	return model.LeadsTo(name, func(s *State) bool { return s.anyTask(is) }, func(s *State) bool { return !s.member() || !s.anyTask(is) })
}

func (s *State) removed() bool { return s.Masters.Standing == Removed }

func (s *State) member() bool { return s.Node.Phase != Down && !s.removed() }

func (s *State) usableOrLeft() bool {
	m, n := &s.Masters, &s.Node
	return !s.member() || m.Standing == Ready && n.Phase == Registered && m.Session == n.Session && m.Authenticated == n.Session
}

func (s *State) still() bool {
	return !s.Node.up() && !s.anyTask(func(task *Task) bool { return task.Truth.Alive || task.Held.Starting })
}

func (s *State) atRest() bool { return s.usableOrLeft() }

// excused says that the table makes no claim about how a task ended.
func (s *State) excused(task *Task) bool {
	return !task.Table.Status.final() || task.Table.Status == Gone && s.removed()
}

func (s *State) neverDead() bool {
	return !s.anyTask(func(task *Task) bool { return task.Truth.Alive && !s.excused(task) })
}

// outcomesAreTrue takes refused at its word: it is true of any task that has not started.
func (s *State) outcomesAreTrue() bool {
	return !s.anyTask(func(task *Task) bool {
		if task.Table.Status == Refused {
			return task.Truth.Starts > 0
		}
		return !s.excused(task) && task.Table.Status != task.Truth.Outcome
	})
}

func (s *State) cancelledOnRequest() bool {
	return !s.anyTask(func(task *Task) bool {
		return (task.Truth.Outcome == Cancelled || task.Truth.Outcome == Refused) && task.Table.Cancelled != task.Table.Launch
	})
}

func (s *State) keptUntilCommitted() bool {
	return !s.member() || !s.anyTask(func(task *Task) bool {
		return task.Table.Status.open() && task.Held.Launch == task.Table.Launch && !task.isHeld()
	})
}

func (s *State) wasAuthenticated() bool {
	return s.Masters.Session <= max(s.Masters.Authenticated, s.Broken)
}

func (s *State) wasGivenUp(View) bool { return s.Node.Session <= s.Broken+1 }

func (s *State) stopsOnlyIfRemoved() bool { return s.Node.Phase != Stopped || s.removed() }

func (s *State) removedHasNoTask() bool {
	return !s.removed() || !s.anyTask(func(task *Task) bool { return task.Table.Status.open() })
}

// onlyForward lets a slot take its next task only after a final status.
func onlyForward(before, after *State) bool {
	for i := range before.tasks() {
		old, now := &before.Slots[i].Table, &after.Slots[i].Table
		if now.Launch != old.Launch && old.Status.open() ||
			now.Launch == old.Launch && (now.Status < old.Status || old.Status.final() && now.shown() != old.Status) {
			return false
		}
	}
	return true
}

func authenticationIsHarmless(before, after *State) bool {
	return before.Masters.Authenticated == after.Masters.Authenticated ||
		before.Slots == after.Slots && before.Masters.Standing == after.Masters.Standing
}

// placementIsReconciled means that the node has accounted for every task that it may be running.
func placementIsReconciled(before, after *State) bool {
	return before.Masters.Launches == after.Masters.Launches || !before.anyTask((*Task).unreachable)
}

func (s *State) showsTruth(v Verdict) bool {
	return !v.Status.final() || v.Status == Gone || v.Status == s.Slots[v.Slot].Truth.Outcome
}

func (s *State) showsRemoval(standing Standing) bool { return !s.removed() || standing == Removed }

func authenticatedMidUpdate(before, after *State) bool {
	return before.Masters.Session > 0 && after.Masters.Authenticated > max(before.Masters.Authenticated, before.Masters.Session) &&
		after.anyTask(func(task *Task) bool { return task.Held.oldest() == Finished && task.Table.Status == Running })
}

func reportCrossedLaunch(before, after *State) bool {
	return after.Masters.Session > before.Masters.Session && after.anyTask(func(task *Task) bool { return task.launching() && task.Truth.Alive })
}

func (s *State) anyShown(status Status) bool {
	return s.anyTask(func(task *Task) bool { return task.Table.Status == status })
}

func (s *State) runsWhileGone() bool {
	return s.anyTask(func(task *Task) bool { return task.Table.Status == Gone && task.Truth.Alive })
}

func (task *Task) startedTwice() bool { return task.Truth.Starts > 1 }

func (task *Task) launching() bool { return task.Table.Status == Launching }

func (task *Task) cancelling() bool {
	return task.Table.Status.open() && task.Table.Cancelled == task.Table.Launch
}

func (task *Task) interrupted() bool { return task.Held.Killing == Interrupted }

func (task *Task) unacknowledged() bool { return task.Held.oldest() != None }

func (task *Task) unreachable() bool { return task.Table.Unreachable }

func (task *Task) endedOutOfReach() bool { return task.unreachable() && task.Table.Status.final() }

func (task *Task) finishedAnyway() bool {
	return task.Table.Status == Finished && task.Table.Cancelled == task.Table.Launch
}

func (task *Task) finishedUnseen() bool { return task.unreachable() && task.Truth.Outcome == Finished }
