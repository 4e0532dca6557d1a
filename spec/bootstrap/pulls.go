package bootstrap

import "github.com/handoff-protocols/handoff/model"

// SendPull asks a source for the schema. Its strong fairness stands for the rotation among sources.
func (s *State) SendPull(t *model.Step, from Source) {
	if n := &s.Node; s.needLacking(t) && t.Need("the node's pulls are below its cap", n.Pulls < n.Caps.Pulls) &&
		t.Need("the source is the masters or a live peer", from == FromMasters || s.Peers.Alive > 0) {
		model.Inc(&n.Pulls)
		s.Net.Pulls.Send(t, Pull{from})
	}
}

// SkipPull sends nothing to peers that are not marked alive. It brings the join no nearer its end.
func (s *State) SkipPull(t *model.Step) {
	if s.needLacking(t) && t.Need("peers are known, and none is alive", s.Peers.Down > 0 && s.Peers.Alive == 0) {
		s.Node.Skipped = s.joining()
	}
}

// EndPull stops waiting for a pull that is answered, refused, sent to a peer that has gone, or no longer needed.
func (s *State) EndPull(t *model.Step) {
	if t.Need("a pull is outstanding", s.Node.Pulls > 0) {
		model.Dec(&s.Node.Pulls)
	}
}

// TimeOutPull gives up on a pull, which makes room for another. Its answer may still come.
func (s *State) TimeOutPull(t *model.Step) { s.EndPull(t) }

// Accept starts to save a schema. A joiner takes none below its target, so whoever has a stored
// schema may serve after a restart.
func (s *State) Accept(t *model.Step, m Schema) {
	if n := &s.Node; s.needLacking(t) && t.Need("no save is under way", !n.Saving) &&
		t.Need("the schema is newer than the stored one", !s.holds(m.Version)) &&
		t.Need("the node is a member, or the schema has its target", s.serving() || m.Version >= n.Wanted) {
		n.Saving, n.Incoming = true, m.Version
	}
}

// Save ends the write to the store. Only now may the schema be used.
func (s *State) Save(t *model.Step) {
	if n := &s.Node; t.Need("a save is under way", n.Saving) {
		s.Store = Store{true, n.Incoming}
		if n.Saving, n.Incoming = false, 0; s.holds(n.Wanted) {
			n.Wanted = 0
		}
	}
}

// AnswerPull is a peer, or the masters' leader, sending its schema to the node.
func (s *State) AnswerPull(t *model.Step, m Pull) {
	if s.needAnswering(t, m.Source) {
		s.Net.Schemas.Send(t, Schema{s.Masters.Latest})
	}
}

// StartTransfer is the node in its turn serving the pull of a peer.
func (s *State) StartTransfer(t *model.Step, version Version) {
	if n := &s.Node; t.Need("the node sends the schema that it serves", s.serving() && version == s.Store.Version) &&
		t.Need("the node's transfers are below its cap", n.Transfers < n.Caps.Transfers) {
		model.Inc(&n.Transfers)
	}
}

// EndTransfer comes when the schema is sent, or cannot be.
func (s *State) EndTransfer(t *model.Step) {
	if t.Need("a transfer is under way", s.Node.Transfers > 0) {
		model.Dec(&s.Node.Transfers)
	}
}

// FallSilent ends the answers of the masters, or of every peer, for good.
func (s *State) FallSilent(t *model.Step, from Source) {
	if s.Left.Faults.Spend(t) {
		s.Silent.Add(from)
	}
}

func (s *State) needLacking(t *model.Step) bool {
	return t.Need("the node lacks a version that it wants", s.lacking())
}
