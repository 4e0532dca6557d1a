package explore

import (
	"unsafe"

	"github.com/handoff-protocols/handoff/model"
)

// stepper makes successors and their fingerprints. Each goroutine has its own.
type stepper[S any] struct {
	machine *model.Machine[S]
	out     *model.Successors[S]
	prints  []uint64 // one for each successor, once fingerprintAll has run
	taken   []int    // for each move, how many successors it has made
	scratch []byte
}

func newStepper[S any](machine *model.Machine[S]) stepper[S] {
	return stepper[S]{machine: machine, out: new(model.Successors[S]), taken: isolated[int](len(machine.Moves))}
}

// isolated returns values that share no cache line with another goroutine's.
func isolated[E bool | int](n int) []E { return make([]E, n+256)[128 : 128+n] }

// add appends the successors of a state to those that are there.
func (x *stepper[S]) add(from *S) {
	out, moves := x.out, x.machine.Moves
	for i := range moves {
		before := out.Len()
		out.Move = uint32(i)
		moves[i].Expand(from, out)
		x.taken[i] += out.Len() - before
	}
}

func (x *stepper[S]) fingerprintAll() {
	x.prints = x.machine.Fingerprints(x.prints[:0], x.out.States(), &x.scratch)
}

func (x *stepper[S]) fingerprint(state *S) uint64 {
	var one [1]uint64
	return x.machine.Fingerprints(one[:0], unsafe.Slice(state, 1), &x.scratch)[0]
}

// expand replaces the successors by those of one state, and returns them.
func (x *stepper[S]) expand(from *S) []S {
	x.out.Reset()
	x.add(from)
	x.fingerprintAll()
	return x.out.States()
}
