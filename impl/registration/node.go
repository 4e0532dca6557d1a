package registration

import (
	"slices"

	"github.com/handoff-protocols/handoff/impl/core"
)

// Node is the core of one incarnation of a node.
type Node struct {
	id      NodeID
	config  Config
	session uint64
	term    uint64 // of the leader that welcomed the session
	phase   phase
	backoff core.Backoff
	slots   []held // as many as have been used
}

type phase uint8

const (
	down phase = iota
	authenticating
	registering
	registered
	removed
)

// NewNode returns a node with what its store holds. It does nothing until it is started.
func NewNode(id NodeID, config Config, stored Stored) *Node {
	config.Slots = min(max(config.Slots, 0), MaxSlots)
	n := &Node{id: id, config: config, session: stored.Session}
	for _, record := range stored.Records {
		n.slot(record.Seat).Record = record
	}
	return n
}

// Start opens a session, and ends whatever was running when the node last stopped.
func (n *Node) Start(fx *Effects) {
	if n.session == 0 {
		n.record(fx, "Boot")
	} else {
		n.record(fx, "Restart")
	}
	n.interrupt(fx)
	n.openSession(fx)
}

// Registered reports whether, as far as the node knows, the masters count it as ready.
func (n *Node) Registered() bool { return n.phase == registered }

// Stopped reports whether the node has been removed and all its tasks have ended.
func (n *Node) Stopped() bool {
	return n.phase == removed && !slices.ContainsFunc(n.slots, func(h held) bool { return h.Status == Running })
}

// Reconnect opens another session. It is always safe, and touches no task.
func (n *Node) Reconnect(fx *Effects) {
	if n.up() {
		n.record(fx, "Reconnect")
		n.openSession(fx)
	}
}

// Timeout says that a timer has fired.
func (n *Node) Timeout(timer Timer, fx *Effects) {
	if timer == Silence {
		n.Reconnect(fx)
	} else {
		n.resend(fx)
	}
}

// Receive handles a message from the masters.
func (n *Node) Receive(m Message, fx *Effects) {
	if m.Node != n.id || !n.up() || m.Seat.Slot >= MaxSlots {
		return
	}
	switch m.Kind {
	case Welcome:
		n.hearWelcome(m, fx)
	case View:
		n.hearView(m, fx)
	case Launch:
		n.accept(m, fx)
	case Cancel:
		n.cancel(m.Seat, fx)
	case Ack:
		n.hearAck(m, fx)
	}
}

func (n *Node) up() bool { return n.phase != down && n.phase != removed }

func (n *Node) openSession(fx *Effects) {
	n.session++
	n.phase, n.term = authenticating, 0
	fx.Session = n.session
	fx.SetTimer(Silence, n.config.Silence)
	n.resend(fx)
}

func (n *Node) hearWelcome(m Message, fx *Effects) {
	if n.phase == authenticating && m.Session == n.session {
		n.record(fx, "HearWelcome", session(m.Session))
		n.phase, n.term = registering, m.Term
		fx.SetTimer(Silence, n.config.Silence)
		n.backoff.Reset()
		n.resend(fx)
	}
}

// hearView believes a removal whoever tells of it, since that is committed and final. On anything
// else, a deposed leader may be wrong.
func (n *Node) hearView(m Message, fx *Effects) {
	switch {
	case m.Standing == Removed:
		n.stop(fx)
	case m.Session != n.session || m.Term < n.term:
	case m.Standing != Ready:
		n.record(fx, "RegisterAgain", session(m.Session), standing(Unknown))
		n.openSession(fx)
	default:
		fx.SetTimer(Silence, n.config.Silence)
		n.join(fx)
	}
}

func (n *Node) join(fx *Effects) {
	if n.phase == registering {
		n.record(fx, "Join", session(n.session), standing(Ready))
		n.phase = registered
		n.backoff.Reset()
		n.sendUpdates(fx)
		fx.SetTimer(Resend, n.config.Heartbeat)
	}
}

func (n *Node) stop(fx *Effects) {
	n.record(fx, "Stop", session(0), standing(Removed))
	n.phase = removed
	n.interrupt(fx)
	fx.StopTimer(Resend)
	fx.StopTimer(Silence)
}

// resend sends whatever the masters have yet to answer, and sets the timer to do so again.
func (n *Node) resend(fx *Effects) {
	switch n.phase {
	case authenticating:
		n.record(fx, "SendHello")
		n.send(Message{Kind: Hello}, fx)
		fx.SetTimer(Resend, n.backoff.Next(n.config.Resend))
	case registering:
		report := Message{Kind: Report, Slots: n.config.Slots, Held: n.seats()}
		n.record(fx, "SendReport", holds(report.Held))
		n.send(report, fx)
		fx.SetTimer(Resend, n.backoff.Next(n.config.Resend))
	case registered:
		n.sendUpdates(fx)
		n.record(fx, "SendHeartbeat")
		n.send(Message{Kind: Heartbeat}, fx)
		fx.SetTimer(Resend, n.config.Heartbeat)
	}
}

func (n *Node) send(m Message, fx *Effects) {
	m.Node, m.Session, m.Term = n.id, n.session, n.term
	fx.Send = append(fx.Send, m)
}
