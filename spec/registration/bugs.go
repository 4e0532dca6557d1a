package registration

import "github.com/handoff-protocols/handoff/model"

var bugs = []model.Bug[State]{
	{
		ID: "MESOS-1264",
		Story: "A live node finds the same master anew and authenticates again. The master takes that for an exit and " +
			"declares the node's task lost, while the update that says finished is being resent.",
		Rule:  trueOutcome,
		Edits: model.Edits(model.Replace(model.Receive("Authenticate", (*State).authenticateAsExit))),
		Set:   noCommands,
	},
	{
		ID: "MESOS-1388",
		Story: "A task finishes and its update does not arrive. The node registers again and leaves the task out of " +
			"its report, so the master declares it lost.",
		Rule: trueOutcome,
		Edits: model.Edits(
			model.Replace(model.Do("SendReport", (*State).reportOnlyRunning)),
			model.Replace(model.Receive("Register", (*State).loseWhatRanAndIsMissing)),
			model.Remove[State]("Restart"), // an interrupted task would be lost in the same way, one step sooner
		),
		Set: noCommands,
	},
	{
		ID: "MESOS-1696",
		Story: "The node's report crosses a launch. The master finds the new task missing from the report and says " +
			"that the node lacks it, while it runs. No message is lost.",
		Rule:  neverDead,
		Edits: model.Edits(model.Replace(model.Receive("Register", (*State).denyWhatIsMissing))),
	},
	{
		ID: "MESOS-1668",
		Story: "A connection breaks in one direction. The master marks the node unreachable, but its answers to " +
			"heartbeats do not say so, and the node never registers again.",
		Rule:  becomesUsable,
		Edits: model.Edits(model.Replace(model.Receive("AnswerHeartbeat", (*State).answerWithoutView))),
		Set:   map[string]int{"tasks": 0},
	},
	{
		ID: "NOMAD-15808",
		Story: "A returning node's heartbeat marks it ready before its report arrives. The scheduler places work " +
			"on it without knowing that an unreachable task still runs there.",
		Rule:  reconciled,
		Edits: model.Edits(model.Replace(model.Receive("AnswerHeartbeat", (*State).readyOnHeartbeat))),
		Set:   map[string]int{"slots": 2, "tasks": 2, "cancels": 0, "removals": 0, "losses": 0},
	},
	{
		ID: "SPARK-35011",
		Story: "A last heartbeat crosses the order to stop. The master has forgotten the sender and asks it to " +
			"register, and a removed node is listed as live.",
		Rule: removalIsFinal,
		Edits: model.Edits(
			model.Replace(model.Receive("AnswerHeartbeat", (*State).askRemovedToRegister)),
			model.Replace(model.Receive("Register", (*State).registerAnyLaterSession)),
		),
		Set: map[string]int{"faults": 0},
	},
}

var noCommands = map[string]int{"cancels": 0, "removals": 0}

// authenticateAsExit strikes only once the task has finished. Any sooner, it would declare a
// running task dead.
func (s *State) authenticateAsExit(t *model.Step, m Hello) {
	if m.Session > s.Masters.Authenticated && s.Masters.Authenticated > 0 {
		s.abandon(Gone, func(task *Task) bool { return task.Held.oldest() == Finished })
	}
	s.Authenticate(t, m)
}

func (s *State) reportOnlyRunning(t *model.Step) {
	if t.Need("the node is registering", s.Node.Phase == Registering) {
		s.Net.Reports.Send(t, Report{s.Node.Session, s.slotsWhere(func(task *Task) bool { return task.Held.Status == Running })})
	}
}

func (s *State) loseWhatRanAndIsMissing(t *model.Step, m Report) {
	s.Register(t, m)
	s.abandon(Gone, (*Task).unreachable)
}

func (s *State) denyWhatIsMissing(t *model.Step, m Report) {
	s.Register(t, m)
	for i := range s.tasks() {
		if e := &s.Slots[i].Table; e.Status.open() && !m.Holds.has(i) {
			e.Status = Refused
		}
	}
}

func (s *State) answerWithoutView(t *model.Step, m Heartbeat) {
	s.Net.Views.Send(t, View{m.Session, Ready})
}

// readyOnHeartbeat waits until a task runs, which is when the harm is done.
func (s *State) readyOnHeartbeat(t *model.Step, m Heartbeat) {
	if s.Masters.Standing == Silent && m.Session == s.Masters.Session && s.anyShown(Running) {
		s.Masters.Standing = Ready
	}
	s.AnswerHeartbeat(t, m)
}

func (s *State) askRemovedToRegister(t *model.Step, m Heartbeat) {
	if s.AnswerHeartbeat(t, m); s.removed() && m.Session > 0 {
		s.Net.Views.Send(t, View{m.Session, Unknown})
		s.Broken = max(s.Broken, m.Session)
	}
}

// registerAnyLaterSession has forgotten the removal of a node that was registered.
func (s *State) registerAnyLaterSession(t *model.Step, m Report) {
	if s.removed() && s.Masters.Session > 0 {
		s.Masters.Standing = Unknown
	}
	s.Register(t, m)
}
