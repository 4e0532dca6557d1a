package registration

import "sort"

// entry is a Task, and its place among the queued or the ended.
type entry struct {
	Task
	rank
}

func (e *entry) before(other *entry) bool { return e.Serial < other.Serial }

func (m *Masters) submit(c Command, fx *MasterEffects) error {
	if err := m.checkSubmit(c); err != nil {
		return err
	}
	m.submitted++
	fx.Submitted = m.submitted
	e := &entry{Task: Task{ID: c.Task, Serial: m.submitted, Payload: c.Payload, Known: Queued}}
	m.tasks[e.ID], m.inOrder = e, append(m.inOrder, e)
	if c.Node.Name != "" {
		m.place(e, m.nodes[c.Node.Name], fx)
	} else {
		m.queued.put(e)
		e.save(nil, fx)
	}
	return nil
}

func (m *Masters) checkSubmit(c Command) error {
	switch n := m.nodes[c.Node.Name]; {
	case !validName(c.Task):
		return ErrBadTaskID
	case len(c.Payload) > MaxPayload:
		return ErrTooLarge
	case m.tasks[c.Task] != nil:
		return ErrTaskExists
	case len(m.tasks) >= MaxTasks || len(m.tasks)-len(m.ended) >= MaxOpen:
		return ErrTableFull
	case c.Node.Name != "" && n == nil:
		return ErrNoNode
	case c.Node.Name != "" && !n.hasRoom():
		return ErrNoRoom
	default:
		return nil
	}
}

// dispatch gives the oldest tasks to the least busy nodes. It depends on committed state alone, so
// every replica places alike, and a placement needs no entry of its own.
func (m *Masters) dispatch(fx *MasterEffects) {
	for len(m.queued) > 0 && len(m.roomy) > 0 {
		e := m.queued[0]
		m.queued.drop(e)
		m.place(e, m.roomy[0], fx)
	}
}

func (m *Masters) place(e *entry, n *member, fx *MasterEffects) {
	n.Launches++
	e.Node, e.Seat, e.Known = n.ID, Seat{n.freeSlot(), n.Launches}, Launching
	n.seat(e)
	fx.committed(n.ID, "Place", slot(e.Seat))
	m.saveNode(n, fx)
	e.save(nil, fx)
	if m.connected(n) {
		e.direct(fx)
	}
}

// cancel ends only a task that was never placed. Of any other, only its node can say what became.
func (m *Masters) cancel(id TaskID, fx *MasterEffects) error {
	switch e := m.tasks[id]; {
	case e == nil:
		return ErrNoTask
	case e.Known.Final():
		return ErrEnded
	case e.Known == Queued:
		m.queued.drop(e)
		e.Cancelling = true
		m.end(e, Cancelled, nil, fx)
	case !e.Cancelling:
		fx.committed(e.Node, "Cancel", slot(e.Seat))
		e.Cancelling = true
		e.save(nil, fx)
		if m.connected(m.nodes[e.Node.Name]) {
			e.direct(fx)
		}
	}
	return nil
}

func (m *Masters) forget(id TaskID, fx *MasterEffects) error {
	switch e := m.tasks[id]; {
	case e == nil:
		return ErrNoTask
	case !e.Known.Final():
		return ErrNotEnded
	default:
		m.ended.drop(e)
		m.unlist(e)
		fx.Tasks = append(fx.Tasks, TaskChange{Task: Task{ID: id}})
		return nil
	}
}

// unlist closes the gap from the front, since it is the oldest tasks that expire.
func (m *Masters) unlist(e *entry) {
	delete(m.tasks, e.ID)
	copy(m.inOrder[1:], m.inOrder[:m.countUpTo(e.Serial)-1])
	m.inOrder[0], m.inOrder = nil, m.inOrder[1:]
}

func (m *Masters) countUpTo(serial uint64) int {
	return sort.Search(len(m.inOrder), func(i int) bool { return m.inOrder[i].Serial > serial })
}

// awaiting returns the task whose next update this is, or nil.
func (n *member) awaiting(update Message) *entry {
	if e := n.find(update.Seat); e != nil && e.Known == update.Status.follows() {
		return e
	}
	return nil
}

func (m *Masters) update(update Message, fx *MasterEffects) {
	n := m.ready(update.Node)
	if n == nil {
		return
	}
	if e := n.awaiting(update); e != nil {
		fx.committed(n.ID, "CommitUpdate", slot(e.Seat), launch(e.Seat), status(update.Status))
		m.advance(n, e, update, fx)
	}
	if m.authenticated(update) {
		n.acknowledge(update, fx)
	}
}

func (m *Masters) advance(n *member, e *entry, update Message, fx *MasterEffects) {
	if !update.Status.Final() {
		e.Known = update.Status
		e.save(nil, fx)
		return
	}
	m.end(e, update.Status, &update.Result, fx)
	n.unseat(e)
	m.rerank(n)
}

func (m *Masters) end(e *entry, outcome Status, result *Result, fx *MasterEffects) {
	e.Known, e.Unreachable, e.Payload = outcome, false, nil
	m.ended.put(e)
	e.save(result, fx)
}

// save is the one way to store a task.
func (e *entry) save(result *Result, fx *MasterEffects) {
	if e.Seat.Launch > 0 {
		fx.committed(e.Node, "ShowTask", slot(e.Seat), status(e.Status()))
	}
	fx.Tasks = append(fx.Tasks, TaskChange{e.Task, result})
}
