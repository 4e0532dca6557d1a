package bootstrap

import "github.com/handoff-protocols/handoff/model"

// MeetPeer hears of a peer, which is not yet marked alive.
func (s *State) MeetPeer(t *model.Step) {
	if t.Need("the node runs", s.Node.Phase != Stopped) && s.Left.Peers.Spend(t) {
		model.Inc(&s.Peers.Down)
	}
}

// MarkAlive lets pulls go to a peer.
func (s *State) MarkAlive(t *model.Step) {
	if p := &s.Peers; p.needDown(t) {
		model.Dec(&p.Down)
		model.Inc(&p.Alive)
	}
}

// MarkDown stops pulls from going to a peer.
func (s *State) MarkDown(t *model.Step) {
	if p := &s.Peers; t.Need("a peer is alive", p.Alive > 0) && s.Left.Faults.Spend(t) {
		model.Dec(&p.Alive)
		model.Inc(&p.Down)
	}
}

// ForgetPeer hears that a peer has left the cluster.
func (s *State) ForgetPeer(t *model.Step) {
	if p := &s.Peers; p.needDown(t) {
		model.Dec(&p.Down)
		p.Departed = true
	}
}

func (p *Peers) needDown(t *model.Step) bool { return t.Need("a peer is down", p.Down > 0) }
