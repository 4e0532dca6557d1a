// Package register specifies what a client expects of a shard: one linearizable register, to which
// each call appends exactly once or not at all.
//
// There are no groups, messages, sessions or moves here. Retry composed with takeover is checked to
// refine this spec, so it is all that a caller has to keep in mind.
package register

import "github.com/handoff-protocols/handoff/model"

// MaxCalls is the most calls that the register follows.
const MaxCalls = 3

// State is the register and its calls.
type State struct {
	Value Value
	Calls [MaxCalls]Status
}

// Value lists the calls that have taken effect, in order. It has room to show one of them twice.
type Value = model.Queue[Call, [MaxCalls + 1]Call]

// Call numbers the calls, from 0.
type Call uint8

// Status is what a caller knows.
type Status uint8

// The statuses.
const (
	Unused    Status = iota // the call has not been made
	Open                    // the caller waits
	Succeeded               // it was told that the call took effect
	Failed                  // it was told that the call never will
	InDoubt                 // it has stopped waiting
)

// Spec returns the register, with some calls that may all be open at once.
func Spec(calls int) model.Spec[State] {
	each := model.Range[Call](calls)
	return model.Spec[State]{
		Name: "register",
		Actions: model.Actions(
			model.ForEach("Invoke", (*State).Invoke, each),
			model.ForEach("TakeEffect", (*State).TakeEffect, each),
			model.ForEach("Succeed", (*State).Succeed, each),
			model.ForEach("Fail", (*State).Fail, each),
			model.ForEach("GiveUp", (*State).GiveUp, each),
		),
	}
}

// Invoke makes a call.
func (s *State) Invoke(t *model.Step, c Call) {
	if t.Need("the call is new", s.Calls[c] == Unused) {
		s.Calls[c] = Open
	}
}

// TakeEffect is the one instant at which a call happens.
func (s *State) TakeEffect(t *model.Step, c Call) {
	if t.Need("the call is open or in doubt", s.Calls[c] == Open || s.Calls[c] == InDoubt) && s.needNoEffect(t, c) {
		s.Value.Push(c)
	}
}

// Succeed tells the caller that the call has happened.
func (s *State) Succeed(t *model.Step, c Call) {
	if s.needOpen(t, c) && t.Need("the call has taken effect", s.holds(c)) {
		s.Calls[c] = Succeeded
	}
}

// Fail tells the caller that it has not, and rules out that it will.
func (s *State) Fail(t *model.Step, c Call) {
	if s.needOpen(t, c) && s.needNoEffect(t, c) {
		s.Calls[c] = Failed
	}
}

// GiveUp tells the caller nothing.
func (s *State) GiveUp(t *model.Step, c Call) {
	if s.needOpen(t, c) {
		s.Calls[c] = InDoubt
	}
}

func (s *State) needOpen(t *model.Step, c Call) bool {
	return t.Need("the call is open", s.Calls[c] == Open)
}

func (s *State) needNoEffect(t *model.Step, c Call) bool {
	return t.Need("the call has not taken effect", !s.holds(c))
}

func (s *State) holds(c Call) bool {
	for i := range s.Value.Len() {
		if s.Value.At(i) == c {
			return true
		}
	}
	return false
}
