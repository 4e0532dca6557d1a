package bootstrap

import "github.com/handoff-protocols/handoff/model"

// Start starts the node, or starts it again. A member serves at once from its store.
func (s *State) Start(t *model.Step, boot Boot) {
	if found := (Store{boot.Member, boot.Version}); t.Need("the incarnation is new", boot.Incarnation > s.Node.Incarnation) &&
		t.Need("the node finds what it stored", s.mayFind(found)) && (boot.Incarnation == 1 || s.Left.Faults.Spend(t)) {
		s.Node, s.Store, s.Peers = Node{Phase: Serving, Incarnation: boot.Incarnation, Caps: boot.Caps}, found, Peers{}
		if !found.Member {
			s.Node.Phase, s.Owed = Asking, s.Masters.Latest
		}
	}
}

// mayFind allows for a save that was under way, and for a recorded run that begins with a member.
func (s *State) mayFind(found Store) bool {
	return found == s.Store || s.Node.Saving && found == Store{true, s.Node.Incoming} ||
		s.Node.Incarnation == 0 && found.Version <= s.Masters.Latest
}

// SendAsk asks the masters for a target, again and again.
func (s *State) SendAsk(t *model.Step) {
	if t.Need("the joiner has no target", s.Node.Phase == Asking) {
		s.Net.Asks.Send(t, Ask{s.Node.Incarnation})
	}
}

// LearnTarget takes the masters' answer. One for an earlier life may be too low.
func (s *State) LearnTarget(t *model.Step, m Target) {
	if n := &s.Node; t.Need("the joiner has no target", n.Phase == Asking) &&
		t.Need("the answer is for this incarnation", m.Incarnation == n.Incarnation) {
		n.Phase, n.Wanted = Pulling, m.Version
	}
}

// Serve ends the join.
func (s *State) Serve(t *model.Step) {
	if n := &s.Node; t.Need("the store holds the target version", s.holds(n.Wanted)) {
		n.Phase, n.Skipped = Serving, false
	}
}

// GiveUp exits at the deadline.
func (s *State) GiveUp(t *model.Step, why Reason) {
	if n := &s.Node; t.Need("the reason is true", why == NoTarget && n.Phase == Asking || why == NoSchema && n.Phase == Pulling && s.lacking() && !n.Saving) &&
		s.Left.Faults.Spend(t) {
		s.Node, s.Peers = Node{Incarnation: n.Incarnation}, Peers{}
	}
}

// Answer answers a request from the stored schema, with the table or with "not found".
func (s *State) Answer(t *model.Step, need Version) {
	_ = t.Need("the node serves", s.serving()) && t.Need("the node holds the version that the request needs", s.Store.Version >= need)
}

// AnswerNotReady tells a client to try again. A member then pulls the version that it lacks.
func (s *State) AnswerNotReady(t *model.Step, need Version) {
	if t.Need("the node is joining or behind", !s.ready(need)) {
		s.HearOfVersion(t, need)
	}
}

// HearOfVersion has a member catch up before any request needs it to. The version may not exist.
func (s *State) HearOfVersion(_ *model.Step, version Version) {
	if s.serving() && !s.holds(version) {
		s.Node.Wanted = max(s.Node.Wanted, version)
	}
}

// StopCatchingUp is a member's deadline. It serves on, and the next request may start it again.
func (s *State) StopCatchingUp(t *model.Step) {
	if t.Need("the node serves", s.serving()) && s.Left.Faults.Spend(t) {
		s.Node.Wanted = 0
	}
}

func (s *State) ready(need Version) bool { return s.serving() && s.holds(need) }
