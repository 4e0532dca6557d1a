package registration

import "github.com/handoff-protocols/handoff/model"

// Accept stores a launch, and with it the update that says running.
func (s *State) Accept(t *model.Step, m Launch) {
	if h := &s.Slots[m.Slot].Held; s.Node.needUp(t) && h.needNew(t, m.Launch) {
		*h = Held{Launch: m.Launch, Status: Running, Owed: true, Starting: true}
	}
}

// Start runs the task.
func (s *State) Start(t *model.Step, slot Slot) {
	if task := &s.Slots[slot]; t.Need("the launch has just been stored", task.Held.Starting) {
		task.Held.Starting, task.Truth.Alive = false, true
		model.Inc(&task.Truth.Starts)
	}
}

// Exit stores the outcome of a task that has ended by itself. An outcome that a restart keeps from
// being stored is never known, so to the spec that task runs until it is killed.
func (s *State) Exit(t *model.Step, v Verdict) {
	if task := &s.Slots[v.Slot]; t.Need("the task runs", task.Truth.Alive) &&
		t.Need("the node has watched it since its start", task.Held.Killing != Interrupted) {
		task.end(v.Status)
	}
}

// Refuse stores that a cancelled task will never start, although its launch may be on its way.
// That is the only way for anyone to learn that the node lacks a task.
func (s *State) Refuse(t *model.Step, m Cancel) {
	if task := &s.Slots[m.Slot]; s.Node.needUp(t) && task.Held.needNew(t, m.Launch) {
		task.Held = Held{Launch: m.Launch}
		task.end(Refused)
	}
}

// HearCancel begins to kill a task.
func (s *State) HearCancel(t *model.Step, m Cancel) {
	if h := &s.Slots[m.Slot].Held; h.needSame(t, m.Launch) &&
		t.Need("the task is left to run", h.Status == Running && h.Killing == None) {
		h.Killing = Cancelled
	}
}

// Kill stores that a task is cancelled or interrupted, once nothing is left of it.
func (s *State) Kill(t *model.Step, slot Slot) {
	if task := &s.Slots[slot]; t.Need("the task is being killed", task.Held.Killing != None) {
		task.end(task.Held.Killing)
	}
}

// SendUpdate sends a task's oldest unacknowledged update, again and again.
func (s *State) SendUpdate(t *model.Step, slot Slot) {
	if h := &s.Slots[slot].Held; s.Node.needRegistered(t) && t.Need("an update is unacknowledged", h.oldest() != None) {
		s.Net.Updates.Send(t, Update{h.Launch, slot, h.oldest()})
	}
}

// HearAck drops an update, and with the final one the task.
func (s *State) HearAck(t *model.Step, m Ack) {
	if h := &s.Slots[m.Slot].Held; h.needSame(t, m.Launch) && t.Need("it answers the oldest update", m.Status == h.oldest()) {
		if h.Owed {
			h.Owed = false
		} else {
			*h = Held{Launch: h.Launch}
		}
	}
}

func (task *Task) end(outcome Status) {
	task.Held = Held{Launch: task.Held.Launch, Status: outcome, Owed: task.Held.Owed}
	task.Truth.Alive, task.Truth.Outcome = false, outcome
}

// interrupt begins to end whatever may still run.
func (s *State) interrupt() {
	for i := range s.tasks() {
		if h := &s.Slots[i].Held; h.Status == Running {
			h.Starting, h.Killing = false, Interrupted
		}
	}
}

func (h *Held) needNew(t *model.Step, launch Number) bool {
	return t.Need("the launch is neither accepted nor refused", launch > h.Launch)
}

func (h *Held) needSame(t *model.Step, launch Number) bool {
	return t.Need("the message is of the task that the node holds", launch == h.Launch)
}
