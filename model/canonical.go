package model

import (
	"bytes"
	"math/bits"
)

// Trying every renaming would take n! steps. Instead each name gets a colour from what the state
// says about it, and names are put in the order of their colours. Names of one colour are nearly
// always alike in every respect, so that their order does not matter. Where it does, each in turn is
// given a colour of its own, and the least of the resulting states is taken. Whatever the
// colours, the result is a renaming of the state, so two families are never taken for one.

type colours [maxNames]uint64

// Canonical returns the one renaming of a state that stands for all the others. It lasts until the
// renamer's next call.
func (r *Renamer[S]) Canonical(s *S) *S {
	r.found = false
	r.search(r.key(s), new(colours))
	return &r.best
}

func (r *Renamer[S]) search(state []byte, coarse *colours) {
	var fine colours
	r.refine(state, coarse, &fine)
	order := r.sorted(&fine)
	if rivals := r.firstRivals(state, &fine, &order); rivals != 0 {
		for ; rivals != 0; rivals &= rivals - 1 {
			marked, name := fine, bits.TrailingZeros32(rivals)
			marked[name] = mix(marked[name], 1)
			r.search(state, &marked)
		}
		return
	}
	var to renaming
	for position, name := range order[:len(r.values)] {
		to[name] = uint8(position)
	}
	best, trial := r.key(&r.best), r.key(&r.trial)
	if !r.found {
		r.rename(best, state, &to)
	} else if r.rename(trial, state, &to); bytes.Compare(trial, best) < 0 {
		copy(best, trial)
	}
	r.found = true
}

// refine colours each name by its old colour and by the cells that it owns or appears in.
func (a *atlas) refine(state []byte, coarse, fine *colours) {
	for name := range a.values {
		fine[name] = mix(coarse[name], 0)
	}
	for i := range a.cells {
		c := &a.cells[i]
		fact := c.class
		for _, o := range c.owners {
			fact = fact*3 + coarse[o.name]
		}
		content := uint64(state[c.offset])
		if c.isSet {
			set := c.setIn(state)
			content = uint64(set &^ c.holds.members)
			for rest := set & c.holds.members; rest != 0; rest &= rest - 1 {
				content += c.mention(int(c.holds.names[bits.TrailingZeros32(rest)]), fact, coarse, fine)
			}
		} else if c.holds != nil {
			if name := c.nameIn(state); name >= 0 {
				content = c.mention(int(name), fact, coarse, fine)
			}
		}
		for _, o := range c.owners {
			fact = mix(fact, content)
			fine[o.name] += fact
		}
	}
}

// mention colours a name for appearing in a cell, and returns what that says of the cell.
func (c *cell) mention(name int, fact uint64, coarse, fine *colours) uint64 {
	for _, o := range c.owners {
		if fact *= 3; o.name == name {
			fact++
		}
	}
	fact = mix(fact, coarse[name])
	fine[name] += fact
	return fact
}

// sorted returns the names by family, and then by colour.
func (a *atlas) sorted(colour *colours) renaming {
	order := unchanged
	for _, f := range a.families {
		for next := f.first + 1; next < f.end; next++ {
			for i := next; i > f.first && colour[order[i]] < colour[order[i-1]]; i-- {
				order[i], order[i-1] = order[i-1], order[i]
			}
		}
	}
	return order
}

// firstRivals finds the first colour whose names are not all alike. It returns one name of each
// kind, as bits.
func (r *Renamer[S]) firstRivals(state []byte, colour *colours, order *renaming) uint32 {
	if !r.related { // a colour then says all that there is to say about a name
		return 0
	}
	for _, f := range r.families {
		var end int
		for start := f.first; start < f.end; start = end {
			kinds := uint32(1) << order[start]
			for end = start + 1; end < f.end && colour[order[end]] == colour[order[start]]; end++ {
				if !r.isLikeAny(state, order[end], kinds) {
					kinds |= 1 << order[end]
				}
			}
			if bits.OnesCount32(kinds) > 1 {
				return kinds
			}
		}
	}
	return 0
}

// isLikeAny reports whether exchanging a name with one of some others leaves the state as it is.
func (r *Renamer[S]) isLikeAny(state []byte, name uint8, others uint32) bool {
	for ; others != 0; others &= others - 1 {
		swap, other := unchanged, uint8(bits.TrailingZeros32(others))
		swap[name], swap[other] = other, name
		if r.rename(r.key(&r.trial), state, &swap); bytes.Equal(r.key(&r.trial), state) {
			return true
		}
	}
	return false
}
