package model

import (
	"encoding/binary"
	"slices"
)

// shuffle is one renaming, worked out beforehand, of a state whose bytes are each renamed on their own.
type shuffle []transfer

// transfer gives a byte its new place and value.
type transfer struct {
	from, to uintptr
	values   *[256]uint8
}

// lowByte is where a Set has its first eight members.
var lowByte = uintptr(slices.Index(binary.NativeEndian.AppendUint32(nil, 1), 1))

// canShuffle reports whether no name is in a queue, in a network or beyond the low byte of a Set.
func (a *atlas) canShuffle() bool {
	return !slices.ContainsFunc(a.cells, func(c cell) bool { return c.position >= 0 || c.isSet && c.holds.members > 0xff })
}

func (a *atlas) newShuffle(to *renaming) (s shuffle) {
	type kind struct {
		holds *family
		isSet bool
	}
	tables := map[kind]*[256]uint8{}
	for i := range a.cells {
		c := &a.cells[i]
		values := tables[kind{c.holds, c.isSet}]
		if values == nil {
			values = new([256]uint8)
			for old := range values {
				values[old] = uint8(a.content(c, uint32(old), to))
			}
			tables[kind{c.holds, c.isSet}] = values
		}
		t := transfer{uintptr(c.offset), uintptr(a.place(c, to)), values}
		if c.isSet {
			t.from, t.to = t.from+lowByte, t.to+lowByte
		}
		if t.from != t.to || !slices.IsSorted(values[:]) { // otherwise copying does it
			s = append(s, t)
		}
	}
	return s
}

func (s shuffle) apply(renamed, state []byte) {
	copy(renamed, state)
	from, to := start(state), start(renamed) // checking the bounds would double the time
	for _, t := range s {
		*byteAt(to, t.to) = t.values[*byteAt(from, t.from)]
	}
}
