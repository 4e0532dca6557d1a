package registration

import "github.com/handoff-protocols/handoff/model"

// Authenticate notes a session and welcomes it. It touches nothing else.
func (s *State) Authenticate(t *model.Step, m Hello) {
	s.Masters.Authenticated = max(s.Masters.Authenticated, m.Session)
	s.Net.Welcomes.Send(t, Welcome(m))
}

// Register commits a report. A task that it lists is reachable again. So is one whose launch may
// still be on its way: that it is missing proves nothing, and the launch is sent again.
func (s *State) Register(t *model.Step, m Report) {
	if s.needMember(t) && t.Need("the session is later than the registered one", m.Session > s.Masters.Session) {
		s.Masters.Session, s.Masters.Standing = m.Session, Ready
		for i := range s.tasks() {
			e := &s.Slots[i].Table
			e.Unreachable = e.Status == Running && !m.Holds.has(i)
		}
	}
}

// SendConfirmation tells the node that its report is committed.
func (s *State) SendConfirmation(t *model.Step) {
	if t.Need("a report is committed", s.Masters.Session > 0) {
		s.Net.Views.Send(t, View{s.Masters.Session, Ready})
	}
}

// AnswerReport answers a report that cannot be committed, or has been.
func (s *State) AnswerReport(t *model.Step, m Report) { s.sendView(t, m.Session) }

// AnswerHeartbeat answers with the masters' view. It changes nothing: only a report makes a node ready.
func (s *State) AnswerHeartbeat(t *model.Step, m Heartbeat) { s.sendView(t, m.Session) }

// Remove commits the end of the incarnation, at an operator's wish or because a later one has
// registered. Its unfinished tasks are gone.
func (s *State) Remove(t *model.Step) {
	if s.Left.Removals.Spend(t) {
		s.Masters.Standing = Removed
		s.abandon(Gone, func(*Task) bool { return true })
	}
}

// SendDismissal tells the node to stop, again and again.
func (s *State) SendDismissal(t *model.Step) {
	if t.Need("the removal is committed", s.Masters.Standing == Removed) {
		s.Net.Views.Send(t, View{Standing: Removed})
	}
}

// ShowNode is what clients are told of the node.
func (s *State) ShowNode(t *model.Step, standing Standing) {
	t.Need("the node is shown as the protocol left it", standing == s.Masters.Standing)
}

func (s *State) sendView(t *model.Step, session Session) {
	switch m := &s.Masters; {
	case session > m.Authenticated || session == m.Session && m.Standing == Silent:
		s.Net.Views.Send(t, View{session, Unknown})
	case session == m.Session && m.Standing == Ready:
		s.Net.Views.Send(t, View{session, Ready})
	}
}

// abandon ends some of the open tasks without a word from the node.
func (s *State) abandon(status Status, which func(*Task) bool) {
	for i := range s.tasks() {
		if task := &s.Slots[i]; task.Table.Status.open() && which(task) {
			task.Table.Status, task.Table.Unreachable = status, false
		}
	}
}

func (s *State) needMember(t *model.Step) bool {
	return t.Need("the node is not removed", s.Masters.Standing != Removed)
}

func (s *State) needReady(t *model.Step) bool {
	return t.Need("the node is ready", s.Masters.Standing == Ready)
}
