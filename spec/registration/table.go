package registration

import "github.com/handoff-protocols/handoff/model"

// Place commits a new task in a slot, under the node's next launch number.
func (s *State) Place(t *model.Step, slot Slot) {
	task := &s.Slots[slot]
	if s.needReady(t) && t.Need("the slot is free", !task.Table.Status.open()) && s.Left.Tasks.Spend(t) {
		model.Inc(&s.Masters.Launches)
		task.Table.Launch, task.Table.Status = s.Masters.Launches, Launching
		task.Truth, s.Used = Truth{}, max(s.Used, slot+1)
	}
}

// SendLaunch tells the node, again and again.
func (s *State) SendLaunch(t *model.Step, slot Slot) {
	if e := &s.Slots[slot].Table; t.Need("a task is placed", e.Launch > 0) {
		s.Net.Launches.Send(t, Launch{e.Launch, slot})
	}
}

// Cancel commits a client's wish. It ends nothing: only the node knows whether it comes too late.
func (s *State) Cancel(t *model.Step, slot Slot) {
	if e := &s.Slots[slot].Table; t.Need("the task is open", e.Status.open()) && s.Left.Cancels.Spend(t) {
		e.Cancelled = e.Launch
	}
}

// SendCancel tells the node, again and again.
func (s *State) SendCancel(t *model.Step, slot Slot) {
	if e := &s.Slots[slot].Table; t.Need("a cancellation is committed", e.Cancelled > 0) {
		s.Net.Cancels.Send(t, Cancel{e.Cancelled, slot})
	}
}

// CommitUpdate commits a task's next status.
func (s *State) CommitUpdate(t *model.Step, m Update) {
	if e := &s.Slots[m.Slot].Table; s.needReady(t) &&
		t.Need("the update is of the slot's task", m.Launch == e.Launch) &&
		t.Need("the update is the next one", e.Status == m.follows()) {
		e.Status = m.Status
	}
}

// Acknowledge answers an update that is committed, however often it comes.
func (s *State) Acknowledge(t *model.Step, m Update) {
	e := &s.Slots[m.Slot].Table
	if t.Need("the update is committed", m.Launch < e.Launch || e.Status.final() || e.Status == m.Status) {
		s.Net.Acks.Send(t, Ack(m))
	}
}

// ShowTask is what clients are told of a task.
func (s *State) ShowTask(t *model.Step, v Verdict) {
	t.Need("the task is shown as the protocol left it", v.Status == s.Slots[v.Slot].Table.shown())
}

func (m Update) follows() Status {
	if m.Status == Running || m.Status == Refused {
		return Launching
	}
	return Running
}
