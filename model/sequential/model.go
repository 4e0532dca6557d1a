// Package sequential says how an object behaves when one client uses it at a time. A history is
// linearizable if some order of its operations, consistent with real time, behaves that way.
//
// A model describes one key. The checker splits a history by key and applies the model to each.
package sequential

// Model is a deterministic object with states S, inputs I and outputs O. Only Apply is required.
//
// States are compared with ==, so hold a collection in an array or a string. Where the object
// makes a choice, such as a new identifier, put the choice that was seen into the input.
type Model[S comparable, I any, O comparable] struct {
	Name    string
	Initial S
	// Apply runs one operation. It must be pure.
	Apply func(state S, input I) (S, O)

	// ReadOnly reports whether an input leaves every state as it is. It speeds the search.
	ReadOnly func(input I) bool
	// Access describes an operation as one on a register, if it is one. The output is nil for an
	// operation in doubt. It must agree with Apply. A key on which every operation has such a
	// description is checked much faster, and a violation on it is shrunk further.
	Access func(input I, output *O) (Access[S], bool)
	// Extends reports whether an input only adds to a state, as an append does, and Precedes whether
	// any number of those could turn one state into another. With both and Access, the search
	// drops an order as soon as a later read rules it out.
	Extends  func(input I) bool
	Precedes func(state, later S) bool
	// Result writes an output for people, or returns "" if it tells nothing. Without it outputs
	// are printed by package fmt, as inputs and states always are.
	Result func(input I, output O) string
}

// Access is an operation on a register. A read needs a state, a write leaves one, and a
// compare-and-set does both. One in doubt has no effect unless it finds the state that it needs.
type Access[S comparable] struct {
	Needs, Leaves bool
	Needed, Left  S
}

func needs[S comparable](state S) Access[S] { return Access[S]{Needs: true, Needed: state} }

func leaves[S comparable](state S) Access[S] { return Access[S]{Leaves: true, Left: state} }

func swaps[S comparable](from, to S) Access[S] {
	return Access[S]{Needs: true, Needed: from, Leaves: true, Left: to}
}

// observes describes a read, which needs nothing if its result was never seen.
func observes[S comparable](result *S) Access[S] {
	if result == nil {
		return Access[S]{}
	}
	return needs(*result)
}
