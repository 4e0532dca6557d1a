package linearize

import (
	"cmp"
	"math"
	"slices"
)

const (
	beginning = math.MinInt64 // no call is earlier
	never     = math.MaxInt64 // when an operation in doubt returns
)

// span is when an operation ran, and what the search may assume about it.
type span struct {
	call, ret int64
	kind      int32 // operations that share a kind above 0 differ only in their times
	readOnly  bool  // it never changes the state
	blind     bool  // it is legal in every state, and leaves the same one
	idle      bool  // it is in doubt, and nothing could have observed it
}

func (s span) inDoubt() bool { return s.ret == never }

// problem is the operations on one key, sorted by call and known by their index.
type problem[S comparable] struct {
	spans   []span
	initial S
	step    func(state S, op int) (next S, legal bool)
	growth  *growth[S] // may be nil
}

// outcome is how an attempt to order operations ended.
type outcome uint8

const (
	legal outcome = iota
	undecided
	illegal
	inconsistent // the model contradicts itself
)

// partition returns the operations that must be ordered, and those that may be.
func (p *problem[S]) partition() (certain, doubts []int) {
	certain = make([]int, 0, len(p.spans))
	for op, s := range p.spans {
		if !s.inDoubt() {
			certain = append(certain, op)
		} else if !s.idle {
			doubts = append(doubts, op)
		}
	}
	return certain, doubts
}

func (p *problem[S]) byReturn(a, b int) int { return cmp.Compare(p.spans[a].ret, p.spans[b].ret) }

// verify reports whether order is a linearization: it has each certain operation, and none twice,
// it respects real time, and the model allows every step.
func (p *problem[S]) verify(order []int) bool {
	placed := make([]bool, len(p.spans))
	state, now := p.initial, int64(beginning)
	for _, op := range order {
		var ok bool
		now = max(now, p.spans[op].call)
		if state, ok = p.step(state, op); !ok || placed[op] || p.spans[op].ret < now {
			return false
		}
		placed[op] = true
	}
	for op, s := range p.spans {
		if !placed[op] && !s.inDoubt() {
			return false
		}
	}
	return true
}

// fillGaps completes a suggested order: wherever it is illegal, it inserts the latest operation
// in doubt that mends it. It returns nil if none does.
func (p *problem[S]) fillGaps(suggested, doubts []int) []int {
	deadlines := make([]int64, len(suggested)+1) // the first return from here on
	deadlines[len(suggested)] = never
	for i, op := range slices.Backward(suggested) {
		deadlines[i] = min(deadlines[i+1], p.spans[op].ret)
	}
	order, state := make([]int, 0, len(suggested)), p.initial
	var called []int
	for i, op := range suggested {
		for len(doubts) > 0 && p.spans[doubts[0]].call <= deadlines[i] {
			called, doubts = append(called, doubts[0]), doubts[1:]
		}
		next, ok := p.step(state, op)
		for j := len(called) - 1; !ok && j >= 0; j-- {
			if next, ok = p.stepTwice(state, called[j], op); ok {
				order = append(order, called[j])
				called = slices.Delete(called, j, j+1)
			}
		}
		if !ok {
			return nil
		}
		order, state = append(order, op), next
	}
	return order
}

func (p *problem[S]) stepTwice(state S, first, second int) (S, bool) {
	if state, ok := p.step(state, first); ok {
		return p.step(state, second)
	}
	return state, false
}
