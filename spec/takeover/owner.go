package takeover

import "github.com/handoff-protocols/handoff/model"

// Adopt commits an empty shard at its first owner.
func (s *State) Adopt(t *model.Step, m Assign) {
	if g := &s.Groups[m.To]; t.Need("the group has never had the shard", g.Epoch == 0) {
		g.become(Serving, 1, 0)
	}
}

// SendClaim tells the masters that the group serves under its epoch.
func (s *State) SendClaim(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; t.Need("the group is the owner, with no move open", g.Phase == Serving) {
		s.Net.Claims.Send(t, Claim{g.Epoch, id})
	}
}

// AdmitWrite proposes a client's write.
func (s *State) AdmitWrite(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; g.needServing(t) && s.Left.Writes.Spend(t) {
		model.Inc(&g.Proposed.Writes)
	}
}

// ApplyWrite commits a write and acknowledges it. Ownership is checked again, since a fence may
// have come before it in the log.
func (s *State) ApplyWrite(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; g.needWrite(t) && g.needServing(t) {
		model.Dec(&g.Proposed.Writes)
		model.Inc(&g.Held)
		model.Inc(&s.Written)
	}
}

// RejectWrite answers a write that came too late.
func (s *State) RejectWrite(t *model.Step, id GroupID) {
	if g := &s.Groups[id]; g.needWrite(t) && t.Need("the group does not serve", !g.serves()) {
		model.Dec(&g.Proposed.Writes)
	}
}

// Read answers a client from the copy, at the end of the read's wait for a quorum.
func (s *State) Read(t *model.Step, answer Position) {
	if g := &s.Groups[answer.Group]; g.needServing(t) {
		t.Need("the answer is the whole copy", answer.Sequence == g.Held)
	}
}

func (g *Group) needServing(t *model.Step) bool { return t.Need("the group serves", g.serves()) }

func (g *Group) needWrite(t *model.Step) bool {
	return t.Need("a write is proposed", g.Proposed.Writes > 0)
}
