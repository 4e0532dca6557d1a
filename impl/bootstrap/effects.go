package bootstrap

import "github.com/handoff-protocols/handoff/impl/core"

// SourceEffects are what both cores ask of their drivers. Neither proposes anything.
type SourceEffects struct {
	core.Effects[Change, Message, Timer]
	// Transfers are messages that may be large. The driver sends each in the background, under a
	// time-out, and calls Transferred when it has ended in any way.
	Transfers []Message
}

// Effects are what a [Node] asks of its driver.
type Effects struct {
	SourceEffects
	// Save is to be written to the store atomically, in the background. The driver calls [Node.Saved]
	// once it is synced. Until then there is no other.
	Save *Update
	// Exit is why the node has given up joining. The driver stops the process and reports it.
	Exit error
}

// Reset empties the effects and keeps their memory.
func (fx *Effects) Reset() {
	fx.Effects.Reset()
	fx.Transfers, fx.Save, fx.Exit = fx.Transfers[:0], nil, nil
}

// MasterEffects are what [Masters] ask of their driver. They set no timers.
type MasterEffects struct {
	SourceEffects
	// Store are changes to the store, in order. Every replica makes the same ones.
	Store []Update
	// Confirm asks the driver to learn from a quorum, starting now, how much of the log is committed,
	// and to call [Masters.Confirmed]. Until then there is no other, unless the replica follows first:
	// then the driver must drop the answer.
	Confirm bool
	// Ready are reads that the driver now answers, from [Masters.Table] or [Masters.Schema].
	Ready []ReadID
	// Refused are reads that must go to another leader.
	Refused []ReadID
}

// Reset empties the effects and keeps their memory.
func (fx *MasterEffects) Reset() {
	fx.Effects.Reset()
	fx.Transfers, fx.Store, fx.Confirm = fx.Transfers[:0], fx.Store[:0], false
	fx.Ready, fx.Refused = fx.Ready[:0], fx.Refused[:0]
}

// Timer is one of a node's timers.
type Timer struct {
	Kind   TimerKind
	Source NodeID // for PullTimer
}

// TimerKind says what a timer is for.
type TimerKind uint8

// The kinds of timer.
const (
	RetryTimer TimerKind = iota
	PullTimer
	DeadlineTimer
)

func (t Timer) String() string {
	return [...]string{"its retry", "its pull from ", "its deadline"}[t.Kind] + string(t.Source)
}
