package explore

import (
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

// lasso is a run that goes on for ever: a stem, then a loop that repeats. Each step is given by its
// position among those from its state, which does not depend on how the states were numbered.
type lasso struct{ stem, loop []int }

// lasso returns the shortest way into a trap with the rule's obligation open, and a fair loop there.
func (f *trapFinder) lasso(rule uint32) *lasso {
	type node struct {
		state uint32
		open  bool // the premise has been met, and the goal not since
	}
	arrive := func(state uint32, open bool) node {
		o := f.places[state].obligations
		return node{state, o.raised&rule != 0 || open && o.discharged&rule == 0}
	}
	stem, entry := shortestPath(arrive(0, false),
		func(n node, visit func(int, node)) {
			targets, _ := f.steps(n.state)
			for nth, target := range targets {
				visit(nth, arrive(target, n.open))
			}
		},
		func(n node) bool { return n.open && f.traps[f.part[n.state]] })

	t := tour{trapFinder: f, states: []uint32{entry.state}, taken: map[class]bool{}}
	t.complete()
	return &lasso{stem, t.path}
}

// tour is a walk inside a trap.
type tour struct {
	*trapFinder
	states []uint32
	path   []int
	taken  map[class]bool
}

// complete extends the tour until it is closed and would be fair if repeated. A class that has been
// served stays served, so this ends.
func (t *tour) complete() {
	for {
		if c, found := t.neglected(); found {
			t.serve(c)
		} else if entry := t.states[0]; t.end() != entry {
			t.goTo(func(state uint32) bool { return state == entry })
		} else {
			return
		}
	}
}

// neglected returns a class that repeating the tour would treat unfairly.
func (t *tour) neglected() (class, bool) {
	for _, state := range t.states {
		_, classes := t.steps(state)
		for _, c := range classes {
			if !isFair(c) || t.taken[c] {
				continue
			}
			if !slices.ContainsFunc(t.states, func(state uint32) bool { return t.excuses(state, c) }) {
				return c, true
			}
		}
	}
	return 0, false
}

// excuses reports whether passing through a state does justice to a class without taking it.
func (t *tour) excuses(state uint32, c class) bool {
	_, classes := t.steps(state)
	return t.fairness[c] == model.Weak && !slices.Contains(classes, c)
}

func (t *tour) serve(c class) {
	t.goTo(func(state uint32) bool { return t.excuses(state, c) || t.stepOf(state, c) >= 0 })
	if nth := t.stepOf(t.end(), c); nth >= 0 {
		t.take(nth)
	}
}

// stepOf returns the position of a step of a class that stays in the trap, or -1.
func (t *tour) stepOf(state uint32, c class) int {
	targets, classes := t.steps(state)
	for nth, target := range targets {
		if classes[nth] == c && t.part[target] == t.part[state] {
			return nth
		}
	}
	return -1
}

func (t *tour) goTo(wanted func(state uint32) bool) {
	path, _ := shortestPath(t.end(), func(state uint32, visit func(int, uint32)) {
		targets, _ := t.steps(state)
		for nth, target := range targets {
			if t.part[target] == t.part[state] {
				visit(nth, target)
			}
		}
	}, wanted)
	for _, nth := range path {
		t.take(nth)
	}
}

func (t *tour) take(nth int) {
	targets, classes := t.steps(t.end())
	t.states, t.path, t.taken[classes[nth]] = append(t.states, targets[nth]), append(t.path, nth), true
}

func (t *tour) end() uint32 { return t.states[len(t.states)-1] }

// shortestPath searches breadth first for a wanted node, which must be within reach. It returns
// the steps to it, and the node.
func shortestPath[N comparable](start N, steps func(from N, visit func(nth int, to N)), wanted func(N) bool) ([]int, N) {
	type entry struct {
		node N
		link
	}
	queue, seen := []entry{{node: start}}, map[N]bool{start: true}
	at := 0
	for ; !wanted(queue[at].node); at++ {
		steps(queue[at].node, func(nth int, to N) {
			if !seen[to] {
				seen[to] = true
				queue = append(queue, entry{to, link{uint32(at), uint32(nth)}})
			}
		})
	}
	var path []int
	for i := uint32(at); i != 0; i = queue[i].parent {
		path = append(path, int(queue[i].nth))
	}
	slices.Reverse(path)
	return path, queue[at].node
}
