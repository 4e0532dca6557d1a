package explore

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker"
)

// DefaultWalkSteps is the length at which a random walk ends, unless the options give another.
const DefaultWalkSteps = 1000

// sample takes random walks. Each depends only on the seed and its own number, and the first that
// fails is reported, so the result is the same for any number of workers.
func (s *search[S]) sample() checker.Result {
	var begun, failed, done atomic.Int64
	failed.Store(int64(s.options.Walks))
	inRanges(len(s.workers), s.options.Walks, 1, func(worker, _, _ int) bool {
		walk := int(begun.Add(1)) - 1 // in order, so that none before a failure is left out
		if !s.workers[worker].wander(walk, nil) {
			for first := failed.Load(); int64(walk) < first && !failed.CompareAndSwap(first, int64(walk)); {
				first = failed.Load()
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reportProgress(Progress{Walks: done.Add(1)})
		return int64(walk) < failed.Load() && s.watch.Err() == nil
	})
	if walk := int(failed.Load()); walk < s.options.Walks {
		result := s.shorten(walk)
		result.Runs = walk + 1
		return result
	}
	result := checker.Result{Verdict: checker.Unknown, Runs: int(done.Load()), Unreached: s.unreached(), Coverage: s.tally()}
	for _, w := range s.workers {
		result.Transitions += w.transitions
	}
	result.Reason = fmt.Sprintf("not exhaustive: %s random steps broke no safety rule, and walks cannot check liveness\n%s",
		humanize.Comma(result.Transitions), s.watch.Why())
	return result
}

// wander takes one walk, and reports whether it met no trouble. It notes the position of each state
// that it visits, if it is given a map.
func (w *worker[S]) wander(walk int, positions map[uint64]int) bool {
	s := w.search
	random, state := rand.New(rand.NewPCG(s.options.Seed, uint64(walk))), w.machine.Clone(&w.machine.Init)
	// Each walk has its own tastes. With equal chances, all would spend their budgets on faults at once.
	weights := make([]uint64, len(w.machine.Moves))
	for move := range weights {
		weights[move] = 1 << random.IntN(12)
	}
	for step := range cmp.Or(s.options.WalkSteps, DefaultWalkSteps) {
		if positions != nil {
			positions[w.fingerprint(&state)] = step + 1
		}
		if w.diagnose(&state, &s.rules, w.met).kind != untroubled {
			return false
		}
		nth, found := w.choose(weights, random)
		if !found || step%1024 == 1023 && s.watch.Err() != nil {
			break
		}
		state = w.out.States()[nth]
		w.transitions++
	}
	return true
}

// choose draws one of the steps that change the state, by the weights of their moves.
func (x *stepper[S]) choose(weights []uint64, random *rand.Rand) (nth int, found bool) {
	var total uint64
	for i, way := range x.out.Ways() {
		if x.prints[i] != 0 {
			if total += weights[way.Move]; random.Uint64N(total) < weights[way.Move] {
				nth = i
			}
		}
	}
	return nth, total > 0
}

// shorten follows a walk that failed, but always steps to the latest of its states within reach.
func (s *search[S]) shorten(walk int) checker.Result {
	positions := map[uint64]int{}
	if s.workers[0].wander(walk, positions) {
		return notDeterministic
	}
	for w := newWalk(s.newStepper()); len(w.steps) <= len(positions); {
		if result, ends := w.conclude(&s.rules); ends {
			return result
		}
		if len(w.prints) == 0 {
			break
		}
		w.take(slices.Index(w.prints, slices.MaxFunc(w.prints, func(a, b uint64) int { return positions[a] - positions[b] })))
	}
	return notDeterministic
}
