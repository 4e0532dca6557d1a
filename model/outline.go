package model

// Outline says what the diagrams on a spec's page show. They are drawn from the spec's own steps,
// so they cannot disagree with it.
type Outline[S any] struct {
	// Run names, in order, the landmarks of a normal run. Each is an action, such as "Fence", or the
	// start of one with its parameter, such as "Fence(g1". The fewest fair steps lead from one to the next.
	Run []string
	// Phases names, for each role, the phase that it is in. A role's diagram has every change of
	// phase in the explored states. A phase of "" is left out, unless the role's own step leaves it.
	Phases map[string]func(*S) string
}
