// Package model is the vocabulary in which specs are written.
//
// A spec is plain Go. Its state is a flat struct, its actions are methods of that struct, and each
// precondition has a name:
//
//	func (s *State) Prepare(t *model.Step, m Manager) {
//		if t.Need("the manager is working", s.Managers[m] == Working) {
//			s.Managers[m] = Prepared
//		}
//	}
//
// A [Spec] lists the actions ([Do], [ForEach], [Receive]) and the rules ([Always], [EveryStep],
// [After], [Sometimes], [SomeStep], [LeadsTo], [Refines]). [Set], [Queue] and [Network] keep a state flat,
// [Inc] keeps its counters from wrapping, and a [Budget] keeps it finite.
// A [Definition] adds adjustable bounds and known bugs.
//
// The same spec is explored within its bounds and judges recorded runs of any length. A recorded
// step names an action and gives its parameter; budgets and the domains of ForEach do not apply.
//
// [Machine], [Successors] and [Renamer] are for engines. An author of specs does not need them.
package model

// Spec is a state machine and the rules that it must keep.
//
// S may hold booleans and integers, and arrays and structs of those. A state that needs maps or
// slices implements [Keyed].
type Spec[S any] struct {
	Name    string
	Init    S
	Actions []Action[S]
	Rules   []Rule[S]
	// Done says where the protocol may rest. Any other state that no step changes is a deadlock.
	Done func(*S) bool
	// Symmetries say which identifiers are interchangeable.
	Symmetries []Symmetry
}

// Keyed is implemented by *S when S is not flat.
type Keyed[S any] interface {
	// Clone returns a copy that shares nothing that an action may change.
	Clone() S
	// AppendKey appends bytes that are the same for two states only if the states are equal.
	AppendKey(key []byte) []byte
}

// Step is one attempt to take an action.
type Step struct {
	refused   bool
	hasty     bool   // no guard is waived, and nobody asks which one refused
	refusal   string // the first guard that refused
	successor int    // the position that the step will have among the successors
	breaches  []Breach
	waived    map[string]bool // guards that a variant ignores
	sent      Sent            // not nil while a recorded step is judged
	shapes    []*shape        // the message types met so far
}

// Need states a guard of the action and returns whether it holds. If it does not, the step is not
// taken, whatever the action has changed or goes on to change.
//
// The name is a statement that is true when the guard holds, such as "the source is fenced". It
// appears in rejections, in guard removal and on the spec's page.
func (t *Step) Need(guard string, holds bool) bool {
	if holds {
		return true
	}
	if !t.hasty {
		if t.waived[guard] {
			return true
		}
		if !t.refused {
			t.refusal = guard
		}
	}
	t.refused = true
	return false
}
