package explore

import (
	"github.com/zeebo/xxh3"

	"github.com/handoff-protocols/handoff/model"
)

// stepper makes successors and their fingerprints. Each goroutine has its own.
type stepper[S any] struct {
	machine *model.Machine[S]
	out     *model.Successors[S]
	prints  []uint64 // one for each successor, once fingerprintAll has run
	fired   []bool   // for each move, whether it was ever enabled
	scratch []byte
}

func newStepper[S any](machine *model.Machine[S]) stepper[S] {
	return stepper[S]{machine: machine, out: machine.NewSuccessors(), fired: isolated(len(machine.Moves))}
}

// isolated returns flags that share no cache line with another goroutine's.
func isolated(n int) []bool { return make([]bool, n+256)[128 : 128+n] }

// add appends the successors of a state to those that are there.
func (x *stepper[S]) add(from *S) {
	out, moves := x.out, x.machine.Moves
	for i := range moves {
		before := out.Len()
		out.Move = uint32(i)
		moves[i].Expand(from, out)
		x.fired[i] = x.fired[i] || out.Len() > before
	}
}

func (x *stepper[S]) fingerprintAll() {
	states := x.out.States()
	x.prints = x.prints[:0]
	for i := range states {
		x.prints = append(x.prints, x.fingerprint(&states[i]))
	}
}

// fingerprint is never zero.
func (x *stepper[S]) fingerprint(state *S) uint64 {
	return max(xxh3.Hash(x.machine.Key(state, &x.scratch)), 1)
}

// expand replaces the successors by those of one state, and returns them.
func (x *stepper[S]) expand(from *S) []S {
	x.out.Reset()
	x.add(from)
	x.fingerprintAll()
	return x.out.States()
}
