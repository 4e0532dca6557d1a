package registration

import "github.com/handoff-protocols/handoff/model"

// Reconnect opens another session while the masters may think that all is well: the connection has
// closed on the node's side, the masters are silent, or the node has found their leader anew.
func (s *State) Reconnect(t *model.Step) {
	if s.Node.needUp(t) && s.Left.Faults.Spend(t) {
		s.Node.openSession()
	}
}

// Disconnect makes the masters forget a session: the connection has closed on their side, or their
// leader has changed. The node may hear of it, or not.
func (s *State) Disconnect(t *model.Step, session Session) {
	if t.Need("the node has opened the session", session <= s.Node.Session) && s.Left.Faults.Spend(t) {
		s.Net.Views.Send(t, View{session, Unknown})
		s.Broken = max(s.Broken, session)
		if s.Masters.Authenticated <= session {
			s.Masters.Authenticated = 0
		}
	}
}

// MarkUnreachable commits that the node has fallen silent. Its tasks may well be running.
func (s *State) MarkUnreachable(t *model.Step) {
	if s.needReady(t) && s.Left.Faults.Spend(t) {
		s.Masters.Standing, s.Broken = Silent, max(s.Broken, s.Masters.Session)
		for i := range s.tasks() {
			s.Slots[i].Table.Unreachable = s.Slots[i].Table.Status.open()
		}
	}
}

// Restart loses the node's memory. It cannot know whether a stored launch was started, so it starts
// none of them, and kills what it finds.
func (s *State) Restart(t *model.Step) {
	if s.Node.needDisk(t) && s.Left.Faults.Spend(t) {
		s.Node.openSession()
		s.interrupt()
	}
}

// LoseDisk ends the node and its tasks for good. The table waits for its removal.
func (s *State) LoseDisk(t *model.Step) {
	if s.Node.needDisk(t) && s.Left.Faults.Spend(t) {
		s.Node.Phase = Down
		for i := range s.tasks() {
			s.Slots[i].Held, s.Slots[i].Truth.Alive = Held{}, false
		}
	}
}

func (n *Node) needDisk(t *model.Step) bool { return t.Need("the node has its disk", n.Phase != Down) }
