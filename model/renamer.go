package model

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// Renamer exchanges the interchangeable identifiers in states. It is for one goroutine. The states
// that it is given must have had their padding cleared, by [Machine.Key].
type Renamer[S any] struct {
	*atlas
	size        int
	best, trial S
	found       bool
	chosen      renaming
	table       *tabulation // if there are few renamings
	_           [128]byte   // keeps another goroutine's renamer off these cache lines
}

// renaming gives the new name of each name.
type renaming [maxNames]uint8

var unchanged = func() (same renaming) {
	for name := range same {
		same[name] = uint8(name)
	}
	return same
}()

// Renamer returns nil if the machine has no identifiers to exchange.
func (m *Machine[S]) Renamer() *Renamer[S] {
	r := &Renamer[S]{atlas: m.atlas, size: m.size}
	if m.atlas == nil || r.Renamings() == 1 {
		return nil
	}
	if r.Renamings() <= maxTabulated && r.canTabulate(r.size) {
		var all []renaming
		for number := range r.Renamings() {
			r.Choose(number)
			all = append(all, r.chosen)
		}
		r.table = newTabulation(r.atlas, all, r.size)
	}
	return r
}

// Hash returns a fingerprint that is the same for all renamings of a state. It is never zero.
func (r *Renamer[S]) Hash(s *S) uint64 {
	if r.table != nil {
		return r.table.hash(r.key(s))
	}
	return Hash(r.key(r.Canonical(s)))
}

// Expect says that the states to be hashed next are much like this one. That only saves time.
func (r *Renamer[S]) Expect(s *S) {
	if r.table != nil {
		r.table.moveTo(r.key(s))
	}
}

// HashesCompared returns how many hashes of a state Hash takes the least of. A collision is at
// most that many times as likely.
func (r *Renamer[S]) HashesCompared() int {
	if r.table != nil {
		return len(r.table.renamings)
	}
	return 1
}

// String names the types of the identifiers.
func (r *Renamer[S]) String() string {
	var types []string
	for _, f := range r.families {
		types = append(types, f.typ.Name())
	}
	return strings.Join(types, " and ")
}

// Renamings returns the number of ways to exchange the identifiers.
func (r *Renamer[S]) Renamings() uint64 {
	count := uint64(1)
	for _, f := range r.families {
		for n := range f.end - f.first {
			count *= uint64(n + 1)
		}
	}
	return count
}

// Choose sets what Rename does, by a number below Renamings. Zero changes nothing.
func (r *Renamer[S]) Choose(number uint64) {
	r.chosen = unchanged
	for _, f := range r.families {
		for name := f.first; name < f.end; name++ {
			left := uint64(f.end - name)
			other := name + int(number%left)
			r.chosen[name], r.chosen[other], number = r.chosen[other], r.chosen[name], number/left
		}
	}
}

// Rename returns a state under the chosen renaming. It lasts until the renamer's next call.
func (r *Renamer[S]) Rename(s *S) *S {
	r.rename(r.key(&r.trial), r.key(s), &r.chosen)
	return &r.trial
}

func (r *Renamer[S]) key(s *S) []byte { return bytesOf(s)[:r.size] }

func (a *atlas) rename(renamed, state []byte, to *renaming) {
	var shift [maxNames]int
	for name, value := range a.values {
		shift[name] = int(a.values[to[name]]) - int(value)
	}
	copy(renamed, state)
	for i := range a.cells {
		c := &a.cells[i]
		at := c.offset
		for _, o := range c.owners {
			at += shift[o.name] * o.stride
		}
		if !c.isSet {
			if renamed[at] = state[c.offset]; c.holds != nil {
				if name := c.nameIn(state); name >= 0 {
					renamed[at] = a.values[to[name]]
				}
			}
			continue
		}
		set := c.setIn(state)
		others := set &^ c.holds.members
		for rest := set & c.holds.members; rest != 0; rest &= rest - 1 {
			others |= 1 << a.values[to[c.holds.names[bits.TrailingZeros32(rest)]]]
		}
		binary.NativeEndian.PutUint32(renamed[at:], others)
	}
	for _, n := range a.networks {
		n.sort(renamed)
	}
}

// nameIn returns the name that a cell holds, or -1.
func (c *cell) nameIn(state []byte) int8 {
	if int(state[c.lengthAt]) <= c.position {
		return -1
	}
	return c.holds.names[state[c.offset]]
}

func (c *cell) setIn(state []byte) uint32 { return binary.NativeEndian.Uint32(state[c.offset:]) }

func (n sortedNetwork) sort(state []byte) {
	size := int(n.shape.typ.Size())
	message := func(i int) []byte { return state[n.items+i*size:][:size] }
	for next := 1; next < int(state[n.length]); next++ {
		for i := next; i > 0 && n.shape.compare(message(i), message(i-1)) < 0; i-- {
			for a, b, j := message(i), message(i-1), 0; j < size; j++ {
				a[j], b[j] = b[j], a[j]
			}
		}
	}
}
