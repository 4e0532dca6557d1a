package bootstrap

import "slices"

// lacking reports whether the node knows of a version that it must get.
func (n *Node) lacking() bool { return n.phase == pulling || n.Serving() && n.Version() < n.wanted }

// leastUseful is the lowest version worth saving. A joiner saves none below its target, so a node
// with any stored schema is a member. A member takes any step forward, so a request for a version
// that does not exist cannot keep it from those that do.
func (n *Node) leastUseful() Version {
	if n.Serving() {
		return n.Version() + 1
	}
	return n.wanted
}

// pursue starts a member's pulls afresh.
func (n *Node) pursue(fx *Effects) {
	n.backoff.Reset()
	fx.SetTimer(Timer{Kind: DeadlineTimer}, n.config.Deadline)
	n.attempt(fx)
}

// rest stops waiting for anything.
func (n *Node) rest(fx *Effects) {
	for len(n.pulls) > 0 {
		n.endPull(n.pulls[0], "EndPull", fx)
	}
	n.tries = 0
	fx.StopTimer(Timer{Kind: RetryTimer})
	fx.StopTimer(Timer{Kind: DeadlineTimer})
}

// attempt asks for what the node needs next, and sets the timer to ask again.
func (n *Node) attempt(fx *Effects) {
	switch {
	case n.phase == asking:
		fx.record(n.id, "SendAsk")
		fx.Send = append(fx.Send, Message{Kind: Ask, From: n.id, To: MastersID, Incarnation: n.incarnation})
	case n.lacking():
		n.pullNext(fx)
	default:
		return
	}
	fx.SetTimer(Timer{Kind: RetryTimer}, n.backoff.Next(n.config.Retry))
}

func (n *Node) mayPull() bool {
	return n.lacking() && n.saving == nil && len(n.pulls) < int(n.config.MaxPulls)
}

// pullNext gives the next source its turn: a few live peers, and then the masters.
func (n *Node) pullNext(fx *Effects) {
	if !n.mayPull() {
		return
	}
	if n.tries < min(len(n.peers.alive), n.config.PeerTries) {
		n.tries++
		n.pull(n.peers.next(), fx)
		return
	}
	if len(n.peers.alive) == 0 && len(n.peers.places) > 0 {
		fx.record(n.id, "SkipPull")
	}
	n.tries = 0
	n.pull(MastersID, fx)
}

func (n *Node) pull(source NodeID, fx *Effects) {
	if slices.Contains(n.pulls, source) {
		return
	}
	fx.record(n.id, "SendPull", sourceKind(source))
	n.pulls = append(n.pulls, source)
	fx.Send = append(fx.Send, Message{Kind: Pull, From: n.id, To: source, Version: n.leastUseful(), Held: n.Version()})
	fx.SetTimer(Timer{PullTimer, source}, n.config.PullTimeout)
}

// endPull stops waiting for a source, and reports whether the node was.
func (n *Node) endPull(source NodeID, action string, fx *Effects) bool {
	if !remove(&n.pulls, source) {
		return false
	}
	fx.record(n.id, action)
	fx.StopTimer(Timer{PullTimer, source})
	return true
}

// hearAnswer takes a useful schema however late it comes. When a peer has none, the next source's
// turn comes at once. After the masters the node waits, so that it backs off between rounds.
func (n *Node) hearAnswer(m Message, fx *Effects) {
	awaited := n.endPull(m.From, "EndPull", fx)
	switch u := m.Update; {
	case m.Kind == Transfer && n.lacking() && n.saving == nil && u.To >= n.leastUseful() && u.fits(n.Version()):
		fx.record(n.id, "Accept", version(u.To))
		n.saving, fx.Save = &u, &u
	case awaited && m.From != MastersID:
		n.pullNext(fx)
	}
}
