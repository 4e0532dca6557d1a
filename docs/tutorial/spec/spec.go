// Package spec specifies a counter that clients increment under a lease lock.
//
// # Promises
//
// No increment is lost, however long a client pauses.
//
// # Assumed and left out
//
// A lease may end at any moment, so no clock is trusted. Messages may be late, but none is lost or repeated.
package spec

import (
	"embed"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

// State is the lock, the store, and the messages in flight.
type State struct {
	Token  uint32 // of the latest lease
	Held   bool   // that lease has not ended
	Fence  uint32 // the highest token that the store has seen
	Count  uint32 // what the store holds
	Writer uint32 // the token of the latest write
	Writes uint32 // how many there have been; only rules read it
	Left   model.Budget

	Leases model.Network[Lease, [4]Lease]
	Reads  model.Network[Read, [4]Read]
	Values model.Network[Value, [4]Value]
	Stores model.Network[Write, [4]Write]
}

// The messages. A client has no state but the one that it has yet to answer.
type (
	// Lease gives a client the lock.
	Lease struct{ Token uint32 }
	// Read asks the store for the count.
	Read struct{ Token uint32 }
	// Value is the answer.
	Value struct{ Token, Count uint32 }
	// Write gives the store a new count.
	Write struct{ Token, Count uint32 }
)

// Grant gives a client the lock, under the next token.
func (s *State) Grant(t *model.Step) {
	if t.Need("the lock is free", !s.Held) && s.Left.Spend(t) {
		s.Token, s.Held = model.Plus(s.Token, 1), true
		s.Leases.Send(t, Lease{s.Token})
	}
}

// End frees the lock, because the client is done or its time is up.
func (s *State) End(*model.Step) { s.Held = false }

// SendRead asks for the count.
func (s *State) SendRead(t *model.Step, m Lease) { s.Reads.Send(t, Read(m)) }

// SendWrite writes back one more.
func (s *State) SendWrite(t *model.Step, m Value) { s.Stores.Send(t, Write{m.Token, m.Count + 1}) }

// ServeRead answers with the count.
func (s *State) ServeRead(t *model.Step, m Read) {
	s.Fence = max(s.Fence, m.Token)
	s.Values.Send(t, Value{m.Token, s.Count})
}

// ServeWrite replaces the count.
func (s *State) ServeWrite(t *model.Step, m Write) {
	t.Need("the store has seen no later token", m.Token >= s.Fence)
	s.Fence = m.Token
	s.Count, s.Writer, s.Writes = m.Count, m.Token, s.Writes+1
}

func (s *State) written() bool { return s.Writer == s.Token }

// Bounds limit an exploration.
type Bounds struct {
	Leases int `range:"1..4" help:"leases that are granted"`
}

// Spec returns the protocol within some bounds.
func Spec(b Bounds) model.Spec[State] {
	return model.Spec[State]{
		Name: "lease",
		Init: State{Left: model.Budget(b.Leases)},
		Actions: slices.Concat(
			model.By("lock", model.Do("Grant", (*State).Grant), model.Do("End", (*State).End)),
			model.By("client", model.Receive("SendRead", (*State).SendRead).Fair(), model.Receive("SendWrite", (*State).SendWrite).Fair()),
			model.By("store", model.Receive("ServeRead", (*State).ServeRead).Fair(), model.Receive("ServeWrite", (*State).ServeWrite).Fair()),
		),
		Rules: model.Rules(
			model.Always("no increment is lost", func(s *State) bool { return s.Count == s.Writes }),
			model.LeadsTo("the latest lease makes its increment", func(s *State) bool { return s.Token > 0 }, (*State).written),
			model.Sometimes("a lease ends before its write", func(s *State) bool { return !s.Held && !s.written() }),
		),
		Done: (*State).written,
	}
}

//go:embed *.go
var source embed.FS

// Definition is what the command line works from.
var Definition = model.Definition[State, Bounds]{
	Bounds: Bounds{Leases: 3},
	Spec:   Spec,
	Source: source,
	Defences: map[string]string{
		"Grant: the lock is free": "The fence keeps the count right without it. The lock only keeps clients from wasting each other's work.",
	},
	Bugs: []model.Bug[State]{{
		ID: "no-fence", Story: "A client pauses past its lease, and then overwrites the next holder's increment.", Rule: "no increment is lost",
		Edits: model.Edits(model.Waive[State]("ServeWrite", "the store has seen no later token")),
	}},
	Outline: model.Outline[State]{Run: []string{"Grant", "ServeWrite", "End"}},
}
