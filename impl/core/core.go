// Package core holds what the protocol cores have in common.
//
// A core is pure. An input goes in (a message, a time-out, a committed entry) and effects come out.
// It has no clock, goroutine, randomness or I/O, and it ranges over no map without sorting, so the
// explorer, a simulator and a server can all drive the very same code.
//
// A driver gives a core one input at a time. It may collect the effects of several inputs, and then
// carries them out in this order:
//
//  1. Record Committed, and then Local.
//  2. Write the protocol's changes to the store, atomically with the index of the last entry applied.
//  3. Propose, send, set timers and answer clients.
//
// A core that belongs to a replicated party runs on every replica. Each is given every committed
// entry, in order. Only the one that has been told that it leads proposes, sends or sets timers.
// When it stops leading, the driver drops its timers.
//
// Messages may be lost, repeated and reordered, proposals may be lost, and timers may fire early or
// late. None of that can make a core do wrong, and a core with work left always has a timer set.
package core

import (
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/histories"
)

// Effects are what a core asks of its driver. A protocol adds its own by embedding them.
type Effects[Entry, Message any, TimerID comparable] struct {
	// Recording is set by the driver. Without it, Committed and Local stay empty and cost nothing.
	Recording bool
	// Committed are the steps that applying an entry took. Every replica reports the same ones.
	Committed []histories.Step
	// Local are the steps that only this process took.
	Local []histories.Step

	// Propose are entries for the party's log, in order.
	Propose []Entry
	Send    []Message
	// Timers take effect in order.
	Timers []Timer[TimerID]
}

// Timer sets a timer, in place of any with the same ID. Drivers add jitter to After.
type Timer[ID comparable] struct {
	ID    ID
	After time.Duration // zero stops the timer
}

// RecordCommitted notes a step that every replica takes.
func (fx *Effects[E, M, T]) RecordCommitted(spec, instance, action string, args ...histories.Arg) {
	if fx.Recording {
		fx.Committed = append(fx.Committed, histories.Step{Spec: spec, Instance: instance, Action: action, Args: own(args)})
	}
}

// RecordLocal notes a step that only this process takes.
func (fx *Effects[E, M, T]) RecordLocal(spec, instance, action string, args ...histories.Arg) {
	if fx.Recording {
		fx.Local = append(fx.Local, histories.Step{Spec: spec, Instance: instance, Action: action, Args: own(args)})
	}
}

// own copies arguments, so that the caller's can stay on its stack.
func own(args []histories.Arg) []histories.Arg { return slices.Concat(args) }

// SetTimer starts a timer, or starts it again.
func (fx *Effects[E, M, T]) SetTimer(id T, after time.Duration) {
	fx.Timers = append(fx.Timers, Timer[T]{id, max(after, time.Nanosecond)})
}

// StopTimer stops a timer if it is set.
func (fx *Effects[E, M, T]) StopTimer(id T) { fx.Timers = append(fx.Timers, Timer[T]{ID: id}) }

// Reset empties the effects and keeps their memory.
func (fx *Effects[E, M, T]) Reset() {
	fx.Committed, fx.Local = fx.Committed[:0], fx.Local[:0]
	fx.Propose, fx.Send, fx.Timers = fx.Propose[:0], fx.Send[:0], fx.Timers[:0]
}

// GroupID names a replica group.
type GroupID string

// Masters is the group that the masters form.
const Masters GroupID = "masters"
