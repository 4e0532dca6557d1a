package registration

// Lead says that the replica has become the leader, in a term above any before it. It knows no
// session, so every node will register again or fall silent.
func (m *Masters) Lead(term uint64, fx *MasterEffects) {
	m.term, m.sessions = term, map[NodeID]uint64{}
	for _, n := range m.members() {
		if n.Standing == Ready {
			fx.SetTimer(n.ID, m.config.Silence)
		}
	}
}

// Follow says that the replica no longer leads.
func (m *Masters) Follow() { m.term, m.sessions = 0, nil }

// Receive handles a message from a node.
func (m *Masters) Receive(message Message, fx *MasterEffects) {
	if !m.leading() || !message.wellFormed() || message.Session < m.sessions[message.Node] {
		return
	}
	switch message.Kind {
	case Hello:
		m.authenticate(message, fx)
	case Report:
		m.hearReport(message, fx)
	case Heartbeat:
		fx.local(message.Node, "AnswerHeartbeat", session(message.Session))
		m.answer(message, fx)
	case Update:
		m.hearUpdate(message, fx)
	}
}

// Disconnected says that the connection which carried a session has closed. The node keeps its
// standing and its tasks until it has been silent for too long.
func (m *Masters) Disconnected(id NodeID, number uint64, fx *MasterEffects) {
	if number > 0 && m.sessions[id] == number {
		m.closeSession(id, number, fx)
	}
}

// Timeout says that a node has been silent for too long.
func (m *Masters) Timeout(id NodeID, fx *MasterEffects) {
	m.Disconnected(id, m.sessions[id], fx)
	if n := m.ready(id); n != nil && m.leading() {
		fx.Propose = append(fx.Propose, Command{Op: MarkUnreachable, Message: Message{Node: id, Session: n.Session}})
		fx.SetTimer(id, m.config.Silence)
	}
}

func (m *Masters) leading() bool { return m.term > 0 }

// authenticated reports whether a message is of a session that this leader has authenticated.
func (m *Masters) authenticated(message Message) bool {
	return message.Term == m.term && m.sessions[message.Node] == message.Session
}

// connected reports whether this leader has authenticated the session in which a node registered.
func (m *Masters) connected(n *member) bool { return m.sessions[n.ID] == n.Session }

// authenticate touches nothing but the session. It does not even put off a ready node's silence,
// or one that can send but not receive would stay ready for ever.
func (m *Masters) authenticate(hello Message, fx *MasterEffects) {
	fx.local(hello.Node, "Authenticate", session(hello.Session))
	m.sessions[hello.Node] = hello.Session
	if m.ready(hello.Node) == nil {
		fx.SetTimer(hello.Node, m.config.Silence)
	}
	fx.Send = append(fx.Send, Message{Kind: Welcome, Node: hello.Node, Session: hello.Session, Term: m.term})
}

func (m *Masters) closeSession(id NodeID, number uint64, fx *MasterEffects) {
	fx.local(id, "Disconnect", session(number))
	delete(m.sessions, id)
}

func (m *Masters) hearReport(report Message, fx *MasterEffects) {
	if m.authenticated(report) && m.admits(report) {
		fx.Propose = append(fx.Propose, Command{Op: RegisterNode, Message: report})
		return
	}
	fx.local(report.Node, "AnswerReport", session(report.Session), holds(report.Held))
	m.answer(report, fx)
}

// answer tells a node what the masters make of its session.
func (m *Masters) answer(message Message, fx *MasterEffects) {
	switch id, n := message.Node, m.readyIn(message); {
	case m.removed(id):
		if m.superseded(id) { // it may never have had a record whose removal was recorded
			fx.local(id, "Remove")
		}
		dismiss(id, fx)
	case n != nil && m.authenticated(message):
		fx.SetTimer(id, m.config.Silence)
		m.confirm(n, fx)
	default:
		m.closeSession(id, message.Session, fx)
		fx.Send = append(fx.Send, Message{Kind: View, Node: id, Session: message.Session, Term: m.term, Standing: Unknown})
	}
}

// confirm tells a node that it is ready, and again what it has yet to do.
func (m *Masters) confirm(n *member, fx *MasterEffects) {
	fx.Send = append(fx.Send, Message{Kind: View, Node: n.ID, Session: n.Session, Term: m.term, Standing: Ready})
	for _, e := range n.open {
		e.direct(fx)
	}
}

func dismiss(id NodeID, fx *MasterEffects) {
	fx.local(id, "SendDismissal")
	fx.Send = append(fx.Send, Message{Kind: View, Node: id, Standing: Removed})
}

// direct tells a task's node what to do with it, if anything.
func (e *entry) direct(fx *MasterEffects) {
	switch {
	case e.Cancelling:
		fx.local(e.Node, "SendCancel", slot(e.Seat))
		fx.Send = append(fx.Send, Message{Kind: Cancel, Node: e.Node, Seat: e.Seat})
	case e.Known == Launching:
		fx.local(e.Node, "SendLaunch", slot(e.Seat))
		fx.Send = append(fx.Send, Message{Kind: Launch, Node: e.Node, Seat: e.Seat, Task: e.ID, Payload: e.Payload})
	}
}

// hearUpdate leaves it to the heartbeat to tell a node that its session is over.
func (m *Masters) hearUpdate(update Message, fx *MasterEffects) {
	switch n := m.readyIn(update); {
	case n == nil || !m.authenticated(update):
	case n.awaiting(update) != nil:
		fx.Propose = append(fx.Propose, Command{Op: UpdateTask, Message: update})
	default:
		n.acknowledge(update, fx)
	}
}

// acknowledge answers an update if it is committed. A task that was placed and has left its seat has ended.
func (n *member) acknowledge(update Message, fx *MasterEffects) {
	if e := n.find(update.Seat); e == nil && update.Seat.Launch <= n.Launches || e != nil && e.Known == update.Status {
		fx.local(n.ID, "Acknowledge", slot(update.Seat), launch(update.Seat), status(update.Status))
		fx.Send = append(fx.Send, Message{Kind: Ack, Node: n.ID, Seat: update.Seat, Status: update.Status})
	}
}
