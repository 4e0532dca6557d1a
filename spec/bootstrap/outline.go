package bootstrap

import "github.com/handoff-protocols/handoff/model"

var outline = model.Outline[State]{
	Run: []string{"Change(1", "Start", "LearnTarget", "MeetPeer", "MarkAlive", "SendPull(peer", "Serve"},
	Phases: map[string]func(*State) string{
		"masters":    func(s *State) string { return s.Masters.Replicas[0].phase() },
		"joiner":     func(s *State) string { return s.Node.Phase.String() },
		"puller":     func(s *State) string { return s.Node.pullPhase() },
		"member":     (*State).memberPhase,
		"source":     func(s *State) string { return s.Node.transferPhase() },
		"membership": func(s *State) string { return s.Peers.phase() },
	},
}

func (r *Replica) phase() string {
	switch {
	case !r.Read.Open:
		return "no read"
	case r.Applied < r.Read.Floor:
		return "a read waits for the log"
	default:
		return "a read can be answered"
	}
}

func (n *Node) pullPhase() string {
	switch {
	case n.Saving:
		return "saving"
	case n.Pulls > 0:
		return "waiting for pulls"
	default:
		return "idle"
	}
}

func (s *State) memberPhase() string {
	switch {
	case !s.serving():
		return "not serving"
	case s.lacking():
		return "catching up"
	default:
		return "has all that it knows of"
	}
}

func (n *Node) transferPhase() string {
	if n.Transfers > 0 {
		return "sending its schema"
	}
	return "idle"
}

func (p *Peers) phase() string {
	switch {
	case p.Alive > 0:
		return "a peer is alive"
	case p.Down > 0:
		return "all peers are down"
	default:
		return "no peers"
	}
}
