package registration

import "github.com/handoff-protocols/handoff/model"

// Boot starts the node on an empty disk.
func (s *State) Boot(t *model.Step) {
	if t.Need("the node has never run", s.Node.Session == 0) {
		s.Node = Node{1, Authenticating}
	}
}

// SendHello asks to be authenticated, again and again.
func (s *State) SendHello(t *model.Step) {
	if t.Need("the node is authenticating", s.Node.Phase == Authenticating) {
		s.Net.Hellos.Send(t, Hello{s.Node.Session})
	}
}

// HearWelcome goes on to register.
func (s *State) HearWelcome(t *model.Step, m Welcome) {
	if t.Need("the node is authenticating", s.Node.Phase == Authenticating) && s.Node.inSession(t, m.Session) {
		s.Node.Phase = Registering
	}
}

// SendReport lists the node's tasks, again and again. One that has ended stays on the list until
// its final update is acknowledged.
func (s *State) SendReport(t *model.Step, holds Slots) {
	if t.Need("the node is registering", s.Node.Phase == Registering) &&
		t.Need("the report lists the tasks that the node holds", holds == s.slotsWhere((*Task).isHeld)) {
		s.Net.Reports.Send(t, Report{s.Node.Session, holds})
	}
}

// Join hears that the report is committed.
func (s *State) Join(t *model.Step, m View) {
	if t.Need("the view is that the node is ready", m.Standing == Ready) && s.Node.inSession(t, m.Session) &&
		t.Need("the node is registering", s.Node.Phase == Registering) {
		s.Node.Phase = Registered
	}
}

// SendHeartbeat asks for the masters' view, again and again.
func (s *State) SendHeartbeat(t *model.Step) {
	if s.Node.needRegistered(t) {
		s.Net.Heartbeats.Send(t, Heartbeat{s.Node.Session})
	}
}

// RegisterAgain opens another session, because the masters no longer know this one.
func (s *State) RegisterAgain(t *model.Step, m View) {
	if t.Need("the view is a mismatch", m.Standing == Unknown) && s.Node.inSession(t, m.Session) && s.Node.needUp(t) {
		s.Node.openSession()
	}
}

// Stop hears of the node's removal, and begins to end its tasks.
func (s *State) Stop(t *model.Step, m View) {
	if t.Need("the view is that the node is removed", m.Standing == Removed) && s.Node.needUp(t) {
		s.Node.Phase = Stopped
		s.interrupt()
	}
}

func (n *Node) openSession() { *n = Node{model.Plus(n.Session, 1), Authenticating} }

func (n *Node) up() bool { return n.Phase != Down && n.Phase != Stopped }

func (n *Node) needUp(t *model.Step) bool { return t.Need("the node is up", n.up()) }

func (n *Node) needRegistered(t *model.Step) bool {
	return t.Need("the node is registered", n.Phase == Registered)
}

func (n *Node) inSession(t *model.Step, session Session) bool {
	return t.Need("the message is of the node's session", session == n.Session)
}
