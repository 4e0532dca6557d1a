package explore

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/handoff-protocols/handoff/checker"
)

// printSet is a set of states, by fingerprint.
type printSet map[uint64]bool

var notDeterministic = checker.Result{
	Verdict: checker.Error,
	Reason:  "the spec is not deterministic: an action or a rule gave two results for one state",
}

// counterexample explains the trouble in the last whole level.
//
// Which worker reached a state first is chance, so the tree's own path would differ from run to
// run. Instead this marks, level by level and backwards, every state on a shortest path to trouble,
// and then walks forwards, always taking the first step that stays on one.
func (s *search[S]) counterexample() (result checker.Result, found bool) {
	defer func() { _ = recover() }() // the search took these very steps without a panic
	scan, depth := newScanner(s), s.tree.depth()
	onPath := make([]printSet, depth+1)
	onPath[depth] = scan.troubled(depth)
	for d := depth - 1; d >= 0; d-- {
		onPath[d] = scan.leadingTo(d, onPath[d+1])
	}
	if scan.failed.Load() || len(onPath[0]) == 0 {
		return result, false
	}
	w := newWalk(s.newStepper())
	for _, marked := range onPath[1:] {
		if !w.takeFirst(func(fp uint64) bool { return marked[fp] }) {
			return result, false
		}
	}
	return w.conclude(&s.rules)
}

// scanner visits the states of a level again, in parallel.
type scanner[S any] struct {
	search   *search[S]
	remakers []*remaker[S]
	steppers []stepper[S]
	failed   atomic.Bool
}

func newScanner[S any](s *search[S]) *scanner[S] {
	scan := &scanner[S]{search: s}
	for range s.workers {
		scan.remakers = append(scan.remakers, &remaker[S]{stepper: newStepper(s.machine), tree: &s.tree})
		scan.steppers = append(scan.steppers, s.newStepper())
	}
	return scan
}

func (scan *scanner[S]) each(depth int, visit func(x *stepper[S], state *S)) {
	first, end := scan.search.tree.level(depth)
	inRanges(len(scan.steppers), int(end-first), chunkStates, func(worker, from, to int) bool {
		defer func() {
			if recover() != nil {
				scan.failed.Store(true)
			}
		}()
		for i := from; i < to; i++ {
			visit(&scan.steppers[worker], scan.remakers[worker].state(depth, first+uint32(i)))
		}
		return true
	})
}

// troubled returns the states of a level that have its foremost kind of trouble.
func (scan *scanner[S]) troubled(depth int) printSet {
	var mu sync.Mutex
	foremost, states := untroubled, printSet{}
	scan.each(depth, func(x *stepper[S], state *S) {
		kind := x.diagnose(state, &scan.search.rules, make([]bool, len(x.machine.Rules))).kind
		if kind == untroubled {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if kind < foremost {
			foremost, states = kind, printSet{}
		}
		if kind == foremost {
			states[x.fingerprint(state)] = true
		}
	})
	return states
}

// leadingTo returns the states of a level that have a successor among the targets.
func (scan *scanner[S]) leadingTo(depth int, targets printSet) printSet {
	var mu sync.Mutex
	states := printSet{}
	scan.each(depth, func(x *stepper[S], state *S) {
		x.expand(state)
		if slices.ContainsFunc(x.prints, func(fp uint64) bool { return targets[fp] }) {
			mu.Lock()
			defer mu.Unlock()
			states[x.fingerprint(state)] = true
		}
	})
	return states
}
