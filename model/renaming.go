package model

import (
	"encoding/binary"
	"math/bits"
)

// renaming gives the new name of each name.
type renaming [maxNames]uint8

var unchanged = func() (same renaming) {
	for name := range same {
		same[name] = uint8(name)
	}
	return same
}()

// numbered returns the renaming with some number, which is below a.renamings.
func (a *atlas) numbered(number uint64) renaming {
	to := unchanged
	for _, f := range a.families {
		for name := f.first; name < f.end; name++ {
			left := uint64(f.end - name)
			other := name + int(number%left)
			to[name], to[other], number = to[other], to[name], number/left
		}
	}
	return to
}

func (a *atlas) rename(renamed, state []byte, to *renaming) {
	copy(renamed, state)
	for i := range a.cells {
		switch c := &a.cells[i]; {
		case c.isSet:
			binary.NativeEndian.PutUint32(renamed[a.place(c, to):], a.content(c, c.setIn(state), to))
		case c.holds != nil && c.nameIn(state) >= 0:
			renamed[a.place(c, to)] = uint8(a.content(c, uint32(state[c.offset]), to))
		default:
			renamed[a.place(c, to)] = state[c.offset]
		}
	}
	for _, n := range a.networks {
		n.sort(renamed)
	}
}

// place returns the offset to which a renaming moves a cell.
func (a *atlas) place(c *cell, to *renaming) int {
	at := c.offset
	for _, o := range c.owners {
		at += (int(a.values[to[o.name]]) - int(a.values[o.name])) * o.stride
	}
	return at
}

// content returns what a renaming makes of the content of a cell.
func (a *atlas) content(c *cell, old uint32, to *renaming) uint32 {
	if c.isSet {
		set := old &^ c.holds.members
		for rest := old & c.holds.members; rest != 0; rest &= rest - 1 {
			set |= 1 << a.values[to[c.holds.names[bits.TrailingZeros32(rest)]]]
		}
		return set
	}
	if c.holds != nil && c.holds.names[old] >= 0 {
		return uint32(a.values[to[c.holds.names[old]]])
	}
	return old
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
