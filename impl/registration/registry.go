package registration

import (
	"cmp"
	"slices"
)

// member is a NodeRecord and the node's open tasks.
type member struct {
	NodeRecord
	rank
	open []*entry // sorted by slot
}

func (n *member) before(other *member) bool {
	return cmp.Or(cmp.Compare(len(n.open), len(other.open)), cmp.Compare(n.ID.Name, other.ID.Name)) < 0
}

func (n *member) hasRoom() bool { return n.Standing == Ready && len(n.open) < n.Slots }

// search returns where a slot's task is in open, or would be.
func (n *member) search(slot uint16) (int, bool) {
	return slices.BinarySearchFunc(n.open, slot, func(e *entry, slot uint16) int { return cmp.Compare(e.Seat.Slot, slot) })
}

func (n *member) find(seat Seat) *entry {
	if at, found := n.search(seat.Slot); found && n.open[at].Seat == seat {
		return n.open[at]
	}
	return nil
}

func (n *member) seat(e *entry) {
	at, _ := n.search(e.Seat.Slot)
	n.open = slices.Insert(n.open, at, e)
}

func (n *member) unseat(e *entry) {
	at, _ := n.search(e.Seat.Slot)
	n.open = slices.Delete(n.open, at, at+1)
}

// freeSlot returns the lowest.
func (n *member) freeSlot() (slot uint16) {
	for int(slot) < len(n.open) && n.open[slot].Seat.Slot == slot {
		slot++
	}
	return slot
}

// ready returns an incarnation if it is ready, and otherwise nil.
func (m *Masters) ready(id NodeID) *member {
	if n := m.nodes[id.Name]; n != nil && n.ID == id && n.Standing == Ready {
		return n
	}
	return nil
}

// readyIn returns the sender of a message if it is ready in the message's session, and otherwise nil.
func (m *Masters) readyIn(message Message) *member {
	if n := m.ready(message.Node); n != nil && n.Session == message.Session {
		return n
	}
	return nil
}

func (m *Masters) superseded(id NodeID) bool { return id.Incarnation < m.Node(id.Name).ID.Incarnation }

func (m *Masters) removed(id NodeID) bool {
	record := m.Node(id.Name)
	return m.superseded(id) || record.ID == id && record.Standing == Removed
}

// admits reports whether a report would register its node.
func (m *Masters) admits(report Message) bool {
	record := m.Node(report.Node.Name)
	return !m.removed(report.Node) && (record.ID != report.Node || report.Session > record.Session)
}

func (m *Masters) register(report Message, fx *MasterEffects) {
	if !m.admits(report) {
		return
	}
	n := m.incarnate(report.Node, fx)
	fx.committed(n.ID, "Register", session(report.Session), holds(report.Held))
	n.Standing, n.Session, n.Slots = Ready, report.Session, report.Slots
	m.saveNode(n, fx)
	n.reconcile(report.Held, fx)
	if m.leading() {
		fx.SetTimer(n.ID, m.config.Silence)
	}
	if m.authenticated(report) {
		fx.local(n.ID, "SendConfirmation")
		m.confirm(n, fx)
	}
}

// incarnate returns an incarnation's member, removing an earlier one to make way for it.
func (m *Masters) incarnate(id NodeID, fx *MasterEffects) *member {
	n := m.nodes[id.Name]
	if n != nil && n.ID == id {
		return n
	}
	if n != nil {
		m.remove(n, fx)
	}
	n = &member{NodeRecord: NodeRecord{ID: id}}
	m.nodes[id.Name] = n
	return n
}

// reconcile ends no task. One that is missing from the report may have crossed it, and is launched again.
func (n *member) reconcile(held []Seat, fx *MasterEffects) {
	listed := make(map[Seat]bool, len(held))
	for _, seat := range held {
		listed[seat] = true
	}
	for _, e := range n.open {
		if unaccounted := e.Known == Running && !listed[e.Seat]; unaccounted != e.Unreachable {
			e.Unreachable = unaccounted
			e.save(nil, fx)
		}
	}
}

// markUnreachable is void if the node has registered again since the leader gave up on it.
func (m *Masters) markUnreachable(silent Message, fx *MasterEffects) {
	n := m.readyIn(silent)
	if n == nil {
		return
	}
	fx.committed(n.ID, "MarkUnreachable")
	n.Standing = Silent
	m.saveNode(n, fx)
	for _, e := range n.open {
		e.Unreachable = true
		e.save(nil, fx)
	}
}

func (m *Masters) removeNode(id NodeID, fx *MasterEffects) error {
	n := m.nodes[id.Name]
	if n == nil || n.ID != id {
		return ErrNoNode
	}
	m.remove(n, fx)
	return nil
}

func (m *Masters) remove(n *member, fx *MasterEffects) {
	if n.Standing == Removed {
		return
	}
	fx.committed(n.ID, "Remove")
	for _, e := range n.open {
		m.end(e, Gone, nil, fx)
	}
	n.Standing, n.open = Removed, nil
	m.saveNode(n, fx)
	if m.connected(n) {
		dismiss(n.ID, fx)
	}
}

// saveNode is the one way to store a record.
func (m *Masters) saveNode(n *member, fx *MasterEffects) {
	fx.committed(n.ID, "ShowNode", standing(n.Standing))
	fx.Nodes = append(fx.Nodes, n.NodeRecord)
	m.rerank(n)
}

func (m *Masters) rerank(n *member) {
	if n.hasRoom() {
		m.roomy.put(n)
	} else {
		m.roomy.drop(n)
	}
}
