// Package lease is a lock service, a store and a client. Each is a pure core: it has no clock,
// goroutine or socket, so the code that runs is the code that is explored.
package lease

import (
	"fmt"

	"github.com/handoff-protocols/handoff/histories"
)

// Message is what parties send each other.
type Message struct {
	Kind, From   string
	Token, Count uint32
}

func (m Message) String() string {
	return fmt.Sprintf("%s(token %d, count %d)", m.Kind, m.Token, m.Count)
}

// Out takes what a core does. Its steps are recorded before its messages are sent.
type Out interface {
	Record(...histories.Step)
	Send(to string, m Message)
}

// Core is any of the three parties.
type Core interface{ Receive(Message, Out) }

// record says that a party has taken one of the spec's actions.
func record(out Out, action string, args ...histories.Arg) {
	out.Record(histories.Step{Spec: "lease", Instance: "counter", Action: action, Args: args})
}

func (m Message) token() histories.Arg { return histories.Number("token", m.Token) }
func (m Message) count() histories.Arg { return histories.Number("count", m.Count) }

// Lock grants leases in turn.
type Lock struct {
	Held    bool
	token   uint32
	waiting []string
}

// Receive takes "acquire" and "release".
func (l *Lock) Receive(m Message, out Out) {
	if m.Kind == "acquire" {
		l.waiting = append(l.waiting, m.From)
		l.grant(out)
	} else if l.Held && m.Token == l.token {
		l.End(out)
	}
}

// End ends the lease. The driver calls it when time is up.
func (l *Lock) End(out Out) {
	l.Held = false
	record(out, "End")
	l.grant(out)
}

func (l *Lock) grant(out Out) {
	if !l.Held && len(l.waiting) > 0 {
		l.Held, l.token = true, l.token+1
		record(out, "Grant")
		out.Send(l.waiting[0], Message{Kind: "lease", Token: l.token})
		l.waiting = l.waiting[1:]
	}
}

// Store holds the count, and refuses a write under an old token.
type Store struct{ count, fence uint32 }

// Restart keeps what is on disk.
func (s *Store) Restart() { *s = Store{count: s.count, fence: s.fence} }

// Receive takes "read" and "write".
func (s *Store) Receive(m Message, out Out) {
	answer := "refused"
	if s.fence = max(s.fence, m.Token); m.Kind == "read" {
		answer = "value"
		record(out, "ServeRead", m.token())
	} else if m.Token == s.fence {
		answer, s.count = "written", m.Count
		record(out, "ServeWrite", m.token(), m.count())
	}
	out.Send(m.From, Message{Kind: answer, Token: m.Token, Count: s.count})
}

// Client makes one increment at a time.
type Client struct {
	Name   string
	Busy   bool
	Result uint32 // the count that the latest increment wrote, or 0 if it was refused
}

// Increment starts an increment.
func (c *Client) Increment(out Out) {
	c.Busy, c.Result = true, 0
	out.Send("lock", Message{Kind: "acquire", From: c.Name})
}

// Receive takes a lease, and then the store's answers.
func (c *Client) Receive(m Message, out Out) {
	switch m.Kind {
	case "lease":
		record(out, "SendRead", m.token())
		out.Send("store", Message{Kind: "read", From: c.Name, Token: m.Token})
	case "value":
		record(out, "SendWrite", m.token(), m.count())
		out.Send("store", Message{Kind: "write", From: c.Name, Token: m.Token, Count: m.Count + 1})
	default:
		if c.Busy = false; m.Kind == "written" {
			c.Result = m.Count
		}
		out.Send("lock", Message{Kind: "release", Token: m.Token})
	}
}
