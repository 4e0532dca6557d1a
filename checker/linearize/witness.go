package linearize

import (
	"cmp"
	"slices"
)

// These sizes affect only speed and memory. Tests shrink them.
var (
	stride = 256  // operations that one window adds
	margin = 32   // operations at the end of a window that the next one may reorder
	widest = 2048 // operations that Porcupine sees at once
)

const (
	quickSteps    = 128  // for each operation of a window, on the first try
	thoroughSteps = 4096 // and on later ones
	mostHelpers   = 64   // spare operations to try one by one
)

// refuter returns operations between two indices whose evidence is illegal by itself, or nil.
type refuter func(e *effort, from, to int) []int

// witness is a linearization that is built window by window. Where it gets stuck it backs up ever
// further, in the end to the start, where Porcupine's answer is final.
type witness[S comparable] struct {
	*problem[S]
	effort  *effort
	refute  refuter // may be nil
	doubts  []int
	path    []move[S]
	placed  []bool
	first   int // every certain operation before this one is placed
	horizon int // the path is legal up to the call of this operation
}

func (p *problem[S]) byWindows(e *effort, refute refuter) decision {
	w := &witness[S]{problem: p, effort: e, refute: refute, placed: make([]bool, len(p.spans))}
	_, w.doubts = p.partition()
	for w.horizon < len(p.spans) {
		target := min(w.horizon+stride, len(p.spans))
		helpers := w.spares(w.rewind(len(w.path)-margin), target)
		a := w.try(target, helpers, quickSteps)
		if w.commit(a); a.outcome == legal {
			w.horizon = target
		} else if d := w.recover(a.frontier); d.outcome != legal {
			return d
		}
	}
	return decision{outcome: legal, order: opsOf(w.path)}
}

func opsOf[S comparable](path []move[S]) []int {
	ops := make([]int, len(path))
	for i, m := range path {
		ops[i] = m.op
	}
	return ops
}

// try searches on from the end of the path to the target, with the given spare operations.
func (w *witness[S]) try(target int, helpers []int, stepsEach int64) attempt[S] {
	for w.first < target && (w.placed[w.first] || w.spans[w.first].inDoubt()) {
		w.first++
	}
	ops := slices.Clone(helpers)
	for op := w.first; op < target; op++ {
		if !w.placed[op] && !w.isSpare(op, target) {
			ops = append(ops, op)
		}
	}
	slices.Sort(ops)
	return w.search(w.effort, window[S]{w.state(), ops, w.cutAt(target)}, stepsEach*int64(len(ops)+1))
}

// isSpare reports whether an operation is best saved until the search gets stuck without it:
// one in doubt, or an update of a register that stays open until long after the target.
func (w *witness[S]) isSpare(op, target int) bool {
	s := w.spans[op]
	return s.inDoubt() || s.kind > 0 && s.ret > w.cutAt(min(target+margin, len(w.spans)))
}

func (w *witness[S]) spares(path []move[S], target int) []int {
	return slices.DeleteFunc(opsOf(path), func(op int) bool { return !w.isSpare(op, target) })
}

func (w *witness[S]) state() S {
	if len(w.path) == 0 {
		return w.initial
	}
	return w.path[len(w.path)-1].state
}

func (w *witness[S]) commit(a attempt[S]) {
	for _, m := range a.path {
		w.placed[m.op] = true
	}
	w.path = append(w.path, a.path...)
}

// rewind shortens the path, and returns what it cut off.
func (w *witness[S]) rewind(length int) []move[S] {
	length = max(length, 0)
	undone := w.path[length:]
	for _, m := range undone {
		w.placed[m.op] = false
		if !w.spans[m.op].inDoubt() {
			w.first = min(w.first, m.op)
		}
	}
	w.path = w.path[:length]
	return undone
}

// recover moves the horizon past the operation at which the search got stuck, or says why not.
func (w *witness[S]) recover(stuck int) decision {
	target := min(max(stuck+margin, w.horizon+1), len(w.spans))
	var helpers []int // those that had got the search this far
	for length, reach := len(w.path), margin; !w.effort.spent(); reach *= 2 {
		helpers = append(helpers, w.spares(w.rewind(length-reach), target)...)
		a := w.climb(target, helpers, mostHelpers*margin/reach)
		if a.outcome != legal && w.refute != nil {
			if suspects := w.refute(w.effort, max(stuck-reach, 0), target); suspects != nil {
				return decision{outcome: illegal, suspects: suspects}
			}
		}
		if a.outcome != legal {
			a = w.tryTogether(target, reach/margin, a)
		}
		if a.outcome == legal {
			w.commit(a)
			w.horizon = target
			return decision{outcome: legal}
		}
		if len(w.path) == 0 {
			return decision{outcome: a.outcome, horizon: target}
		}
	}
	return decision{outcome: undecided}
}

// free returns the spare operations before the target that the path has not used.
func (w *witness[S]) free(target int) []int {
	called, _ := slices.BinarySearch(w.doubts, target)
	free := slices.Clone(w.doubts[:called])
	for op := w.first; op < target; op++ {
		if !w.spans[op].inDoubt() && w.isSpare(op, target) {
			free = append(free, op)
		}
	}
	return slices.DeleteFunc(free, func(op int) bool { return w.placed[op] })
}

// climb adds spare operations one at a time, for as long as one takes the search further.
// Offered all at once, they would be used up where they are not needed.
func (w *witness[S]) climb(target int, helpers []int, candidates int) attempt[S] {
	best := w.try(target, helpers, thoroughSteps)
	for climbing := true; climbing && best.outcome != legal; {
		climbing = false
		promising := w.promising(target, helpers, best)
		for _, helper := range promising[:min(len(promising), candidates)] {
			more := append(slices.Clone(helpers), helper)
			if a := w.try(target, more, thoroughSteps); a.outcome == legal || a.beyond(best.progress) {
				best, helpers, climbing = a, more, true
				break
			}
		}
	}
	return best
}

// promising returns one free operation of each kind. First come those that unblock an
// operation, then those that suit fewer states, so that the versatile ones are saved.
func (w *witness[S]) promising(target int, taken []int, stuck attempt[S]) []int {
	var helpers []int // the kinds that were called last go first, each with the member that returns first
	places := map[int32]int{}
	for _, op := range slices.Backward(w.free(target)) {
		kind := w.spans[op].kind
		switch place, seen := places[kind]; {
		case slices.Contains(taken, op):
		case !seen || kind == 0:
			places[kind], helpers = len(helpers), append(helpers, op)
		case w.byReturn(op, helpers[place]) <= 0:
			helpers[place] = op
		}
	}
	blocked, useless := w.blocked(stuck), map[int]bool{}
	for _, helper := range helpers {
		useless[helper] = !w.unblocks(helper, blocked, stuck.path)
	}
	slices.SortStableFunc(helpers, func(a, b int) int {
		return cmp.Or(falseFirst(useless[a], useless[b]), falseFirst(!useless[a] && w.spans[a].blind, !useless[b] && w.spans[b].blind))
	})
	return helpers
}

// blocked returns the operation that a stuck attempt had to place next, as its return came first.
func (w *witness[S]) blocked(stuck attempt[S]) int {
	tried, blocked := slices.Sorted(slices.Values(opsOf(stuck.path))), -1
	for op := w.first; op <= stuck.frontier; op++ {
		if _, placed := slices.BinarySearch(tried, op); !placed && !w.placed[op] && (blocked < 0 || w.byReturn(op, blocked) < 0) {
			blocked = op
		}
	}
	return blocked
}

// unblocks reports whether the helper makes the blocked operation legal in any recent state.
func (w *witness[S]) unblocks(helper, blocked int, path []move[S]) bool {
	recent := append([]move[S]{{state: w.state()}}, path[max(len(path)-margin, 0):]...)
	return blocked >= 0 && slices.ContainsFunc(recent, func(m move[S]) bool {
		_, ok := w.stepTwice(m.state, helper, blocked)
		return ok
	})
}

// tryTogether offers the free operations, a few of each kind, and then takes back those
// that it can. From the start of the history it offers all of them, and does not give up.
func (w *witness[S]) tryTogether(target, eachKind int, last attempt[S]) attempt[S] {
	switch free := w.free(target); {
	case len(free) == 0 && last.outcome == illegal:
	case len(w.path) == 0:
		last = w.try(target, free, unlimited/int64(target+1))
	case len(free) > 0:
		offered := map[int32]int{}
		last = w.try(target, slices.DeleteFunc(free, func(op int) bool {
			kind := w.spans[op].kind
			offered[kind]++
			return kind > 0 && offered[kind] > eachKind
		}), thoroughSteps)
	}
	if last.outcome != legal || target == len(w.spans) {
		return last
	}
	for _, helper := range w.spares(last.path, target) {
		fewer := slices.DeleteFunc(w.spares(last.path, target), func(op int) bool { return op == helper })
		if a := w.try(target, fewer, quickSteps); a.outcome == legal {
			last = a
		}
	}
	return last
}
