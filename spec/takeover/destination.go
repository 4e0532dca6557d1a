package takeover

import "github.com/handoff-protocols/handoff/model"

// StartCopying commits the first piece of a snapshot, in place of anything left from an earlier move.
func (s *State) StartCopying(t *model.Step, m Snapshot) {
	if g := &s.Groups[m.To]; t.Need("the move is new to the group", m.Epoch > g.Epoch) {
		g.become(Copying, m.Epoch, 0)
		g.Peer = m.From
	}
}

// InstallSnapshot commits the last piece.
func (s *State) InstallSnapshot(t *model.Step, m Snapshot) {
	if g := &s.Groups[m.To]; t.Need("the group is copying", g.Phase == Copying) && g.inMove(t, m.Epoch) {
		g.Phase, g.Held = Following, m.Base
	}
}

// ApplyMutation commits one mutation.
func (s *State) ApplyMutation(t *model.Step, m Mutation) {
	if g := &s.Groups[m.To]; g.needSnapshot(t) && g.inMove(t, m.Epoch) &&
		t.Need("the mutation is the next one", m.Sequence == model.Plus(g.Held, 1)) {
		model.Inc(&g.Held)
	}
}

// BecomePending starts to park requests rather than turn them away.
func (s *State) BecomePending(t *model.Step, m Pend) {
	if g := &s.Groups[m.To]; g.needSnapshot(t) && g.inMove(t, m.Epoch) {
		g.Phase = Pending
	}
}

// SendProgress tells the source what is committed, again and again.
func (s *State) SendProgress(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; g.needSnapshot(t) {
		s.Net.Progress.Send(t, Progress{g.Epoch, g.Peer, g.Held, g.Phase})
	}
}

// ProposeActivation puts the source's Activate in the log.
func (s *State) ProposeActivation(t *model.Step, m Activate) {
	if g := &s.Groups[m.To]; t.Need("the destination is pending", g.Phase == Pending) && g.inMove(t, m.Epoch) {
		g.Proposed.Activation, g.Proposed.Final = true, m.Final
	}
}

// Activate commits the activation. The destination serves from here on.
func (s *State) Activate(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("an activation is proposed", g.Proposed.Activation) &&
		t.Need("the copy holds everything up to the final number", g.Held == g.Proposed.Final) {
		g.become(Serving, g.Epoch, g.Held)
	}
}

// Refuse commits a promise never to activate under the move's epoch, and drops the copy.
func (s *State) Refuse(t *model.Step, m Cancel) {
	g := &s.Groups[m.Destination]
	if t.Need("the group has joined no later move", m.Epoch >= g.Epoch) &&
		t.Need("the destination has not activated", !g.serves()) {
		g.become(Absent, m.Epoch, 0)
		g.Refused, g.Peer = true, m.Source
	}
}

// SendRefusal tells the source, again and again.
func (s *State) SendRefusal(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("the refusal is committed", g.Refused) {
		s.Net.Refusals.Send(t, Refusal{g.Epoch, g.Peer})
	}
}

func (g *Group) needSnapshot(t *model.Step) bool {
	return t.Need("the group is a destination with the snapshot", g.hasSnapshot())
}
