package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// SendOpen asks the group on the client's route for the session.
func (s *State) SendOpen(t *model.Step) {
	s.Session.SendOpen(t)
	s.Asked.Add(uint8(s.Route))
}

// Send makes an attempt at the group on the client's route, under the identity that the call has always had.
func (s *State) Send(t *model.Step, n retry.Sequence) {
	s.Session.Send(t, n)
	s.Asked.Add(uint8(s.Route))
}

// FollowHint hears "not the owner" from a fenced source, which names the destination.
func (s *State) FollowHint(t *model.Step) {
	if g := &s.Shard.Groups[s.Route]; s.needTurnedAway(t) && t.Need("the group is fenced", g.Phase == takeover.Fenced) {
		s.Route = g.Peer
	}
}

// AskMasters hears "not the owner", and takes the owner from the shard map.
func (s *State) AskMasters(t *model.Step) {
	if s.needTurnedAway(t) {
		s.Route = s.Shard.Map.Owner
	}
}

func (s *State) needTurnedAway(t *model.Step) bool {
	return t.Need("the client has asked a group that does not serve", s.Asked.Has(uint8(s.Route)) && !s.serves(s.Route))
}
