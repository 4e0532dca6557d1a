package registration

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
)

func hear(n *Node, m Message) (fx Effects) {
	m.Node = n1
	n.Receive(m, &fx)
	return fx
}

func registeredNode() *Node {
	n := NewNode(n1, DefaultConfig(), Stored{})
	n.Start(new(Effects))
	hear(n, Message{Kind: Welcome, Session: 1, Term: term})
	hear(n, Message{Kind: View, Session: 1, Term: term, Standing: Ready})
	return n
}

func TestHellosBackOffAcrossSessions(t *testing.T) {
	n := NewNode(n1, Config{Resend: core.Delays{Min: time.Second, Max: 8 * time.Second}}, Stored{})
	var fx Effects
	n.Start(&fx)
	for _, timer := range []Timer{Resend, Silence, Resend, Resend} {
		n.Timeout(timer, &fx)
	}
	var waits []time.Duration
	for _, timer := range fx.Timers {
		if timer.ID == Resend {
			waits = append(waits, timer.After/time.Second)
		}
	}
	equal(t, "seconds", waits, []time.Duration{1, 2, 4, 8, 8})
}

func TestHeartbeatsKeepTheirPace(t *testing.T) {
	n, config := registeredNode(), DefaultConfig()
	var fx Effects
	n.Timeout(Resend, &fx)
	n.Receive(Message{Kind: View, Node: n1, Session: 1, Term: term, Standing: Ready}, &fx)
	equal(t, "timers", fx.Timers, []core.Timer[Timer]{{ID: Resend, After: config.Heartbeat}, {ID: Silence, After: config.Silence}})
}

func TestDeposedLeaderCannotEndASession(t *testing.T) {
	n := registeredNode()
	equal(t, "effects", hear(n, Message{Kind: View, Session: 1, Term: term - 1}), Effects{})
	equal(t, "session", hear(n, Message{Kind: View, Session: 1, Term: term + 1}).Session, 2)
}

func TestStrayMessagesAreIgnored(t *testing.T) {
	for _, m := range []Message{{Kind: Launch, Seat: Seat{MaxSlots, 1}}, {Kind: Ack, Seat: Seat{3, 1}, Status: Running}, {Kind: Hello}} {
		equal(t, m.Kind.String(), hear(registeredNode(), m), Effects{})
	}
}

func TestSlotsAreCapped(t *testing.T) {
	n := NewNode(n1, Config{Slots: MaxSlots + 1}, Stored{})
	n.Start(new(Effects))
	equal(t, "slots", hear(n, Message{Kind: Welcome, Session: 1}).Send[0].Slots, MaxSlots)
}

func TestRemovedNodeKillsOnceAndStaysDown(t *testing.T) {
	n, seat := registeredNode(), Seat{0, 1}
	hear(n, Message{Kind: Launch, Seat: seat})
	equal(t, "kills", len(hear(n, Message{Kind: Cancel, Seat: seat}).Kill), 1)
	equal(t, "further kills", len(hear(n, Message{Kind: View, Standing: Removed}).Kill), 0)
	equal(t, "stopped with a task", n.Stopped(), false)
	var fx Effects
	n.Reconnect(&fx)
	n.Exited(seat, Result{Killed: true}, &fx)
	equal(t, "stopped", n.Stopped(), true)
	equal(t, "sent", fx.Send, nil)
}

func TestUpdatesDoNotWaitForAHeartbeat(t *testing.T) {
	n, seat := registeredNode(), Seat{0, 1}
	var fx Effects
	n.Receive(Message{Kind: Launch, Node: n1, Seat: seat}, &fx)
	n.Receive(Message{Kind: Ack, Node: n1, Seat: seat, Status: Running}, &fx)
	n.Exited(seat, Result{}, &fx)
	n.Receive(Message{Kind: Cancel, Node: n1, Seat: Seat{1, 2}}, &fx)
	n.Reconnect(&fx)
	n.Receive(Message{Kind: Welcome, Node: n1, Session: 2}, &fx)
	n.Receive(Message{Kind: View, Node: n1, Session: 2, Standing: Ready}, &fx)
	equal(t, "sent", kinds(fx.Send), []Kind{Update, Update, Update, Hello, Report, Update, Update})
}

func TestOutcomes(t *testing.T) {
	seat := Seat{0, 1}
	for _, c := range []struct {
		order  Kind
		result Result
		want   Status
	}{
		{Launch, Result{}, Finished},
		{Launch, Result{Code: 1}, Failed},
		{Launch, Result{Error: "not on the list"}, Failed},
		{Launch, Result{Killed: true}, Failed},
		{Cancel, Result{Killed: true}, Cancelled},
		{Cancel, Result{}, Finished},
	} {
		n := registeredNode()
		hear(n, Message{Kind: Launch, Seat: seat})
		fx := hear(n, Message{Kind: c.order, Seat: seat})
		n.Exited(Seat{0, 2}, Result{}, &fx)
		n.Exited(seat, c.result, &fx)
		n.Exited(seat, Result{}, &fx)
		equal(t, "stored", fx.Store, []Record{{Seat: seat, Status: c.want, Owed: true, Result: c.result}})
	}
}

func TestLongResultIsCut(t *testing.T) {
	n, end := registeredNode(), bytes.Repeat([]byte("e"), MaxOutput)
	fx := hear(n, Message{Kind: Launch, Seat: Seat{0, 1}})
	n.Exited(Seat{0, 1}, Result{Output: append([]byte("start"), end...), Error: strings.Repeat("€", MaxError)}, &fx)
	equal(t, "result", fx.Store[1].Result, Result{Output: end, Truncated: true, Error: strings.Repeat("€", MaxError/3)})
}
