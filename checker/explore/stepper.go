package explore

import (
	"github.com/handoff-protocols/handoff/model"
)

// stepper makes successors and their fingerprints. Each goroutine has its own.
type stepper[S any] struct {
	machine *model.Machine[S]
	out     *model.Successors[S]
	// prints has a fingerprint for each successor, or zero if its step changes nothing.
	prints []uint64
	taken  []int // for each move, how many successors it has made

	renamer *model.Renamer[S] // if states that differ only in names share a fingerprint
	exact   *register         // if fingerprints are given out rather than computed
	keys    [2][]byte
}

func newStepper[S any](machine *model.Machine[S]) stepper[S] {
	return stepper[S]{machine: machine, out: new(model.Successors[S]), taken: isolated[int](len(machine.Moves))}
}

// newStepper returns a stepper whose fingerprints are those of the search.
func (s *search[S]) newStepper() stepper[S] {
	x := newStepper(s.machine)
	if x.exact = s.exact; s.reduced {
		x.renamer = s.machine.Renamer()
	}
	return x
}

// isolated returns values that share no cache line with another goroutine's.
func isolated[E bool | int](n int) []E { return make([]E, n+256)[128 : 128+n] }

func (x *stepper[S]) reset() {
	x.out.Reset()
	x.prints = x.prints[:0]
}

// add appends the successors of a state to those that are there, without their fingerprints.
func (x *stepper[S]) add(from *S) {
	out, moves := x.out, x.machine.Moves
	for i := range moves {
		before := out.Len()
		out.Move = uint32(i)
		moves[i].Expand(from, out)
		x.taken[i] += out.Len() - before
	}
}

// identify appends the fingerprints of the successors that were last added, and returns how many
// of their steps change the state.
func (x *stepper[S]) identify(from *S) (changes int) {
	start, states := len(x.prints), x.out.States()
	if x.exact == nil && x.renamer != nil {
		x.prints, changes = x.renamer.AppendHashes(x.prints, from, states[start:])
		return changes
	}
	if x.exact == nil && x.machine.Flat() {
		x.prints, changes = x.machine.AppendHashes(x.prints, from, states[start:])
		return changes
	}
	own := x.machine.Key(from, &x.keys[1])
	for i := start; i < len(states); i++ {
		var fp uint64
		if key := x.machine.Key(&states[i], &x.keys[0]); string(key) != string(own) {
			fp = x.printOf(&states[i], key)
			changes++
		}
		x.prints = append(x.prints, fp)
	}
	return changes
}

func (x *stepper[S]) fingerprint(state *S) uint64 {
	return x.printOf(state, x.machine.Key(state, &x.keys[0]))
}

func (x *stepper[S]) printOf(state *S, key []byte) uint64 {
	switch {
	case x.exact != nil && x.renamer != nil:
		return x.exact.number(x.machine.Key(x.renamer.Canonical(state), nil))
	case x.exact != nil:
		return x.exact.number(key)
	case x.renamer != nil:
		return x.renamer.Hash(state)
	default:
		return model.Hash(key)
	}
}

// expand replaces the successors by those of one state, and returns how many of their steps change it.
func (x *stepper[S]) expand(from *S) (changes int) {
	x.reset()
	x.add(from)
	return x.identify(from)
}

// fairClass returns what fairness knows the step to a successor by, if that step is fair and changes the state.
func (x *stepper[S]) fairClass(from *S, nth int) (class classKey, fair bool) {
	way := x.out.Ways()[nth]
	if move := &x.machine.Moves[way.Move]; move.Fairness != model.Unfair && x.prints[nth] != 0 {
		return classKey{move.Identity(from, int(way.Index)), uint64(way.Move)}, true
	}
	return class, false
}
