package model

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// With few renamings, it is quicker to hash a state under all of them at once, and take the least
// hash, than to find its canonical form. The hash is the exclusive or of one random word for each bit
// that is set. So each byte has its own share in it, which is looked up, and a state that differs
// from the last in a few bytes takes a few look-ups.

const (
	maxTabulated = 24 // renamings
	maxWords     = 64 // of 8 bytes, in a state
)

// row has a hash for each renaming, four to a group. Some are repeated to fill the last group.
type row [maxTabulated / 4][4]uint64

// tabulation hashes states under every renaming.
type tabulation struct {
	*atlas
	renamings []renaming
	// rows has the hashes of each state with only one byte set, by its position and value. Two rows
	// of one position differ by what changing that byte does.
	rows    [][256]*row
	anchor  []byte
	hashes  row // of the anchor
	changes []*row
}

// canTabulate needs each byte to be renamed on its own, as it is not in a queue or a network.
func (a *atlas) canTabulate(size int) bool {
	return size >= 8 && size <= 8*maxWords && !slices.ContainsFunc(a.cells, func(c cell) bool { return c.position >= 0 })
}

func newTabulation(a *atlas, renamings []renaming, size int) *tabulation {
	t := &tabulation{atlas: a, renamings: renamings, rows: make([][256]*row, size), anchor: make([]byte, size)}
	t.hashes = *t.addRow(0, 0)
	return t
}

func (t *tabulation) addRow(at int, value byte) *row {
	r, state, renamed := new(row), make([]byte, len(t.anchor)), make([]byte, len(t.anchor))
	t.rows[at][value], state[at] = r, value
	for i := range 4 * t.groups() {
		t.rename(renamed, state, &t.renamings[i%len(t.renamings)])
		for position, b := range renamed {
			for ; b != 0; b &= b - 1 {
				r[i/4][i%4] ^= mix(mix(uint64(8*position+bits.TrailingZeros8(b)), 0), 0)
			}
		}
	}
	return r
}

func (t *tabulation) groups() int { return (len(t.renamings) + 3) / 4 }

// compare finds the rows that turn the hashes of the anchor into those of a state.
func (t *tabulation) compare(state []byte) {
	anchor, last := t.anchor[:len(state)], len(state)-8
	difference := func(at int) uint64 {
		return binary.LittleEndian.Uint64(state[at:at+8]) ^ binary.LittleEndian.Uint64(anchor[at:at+8])
	}
	var words uint64 // that differ, found without a branch to mispredict
	for at := 0; at < len(state); at += 8 {
		d := difference(min(at, last))
		words |= (d | -d) >> 63 << (at / 8 & 63)
	}
	changes := t.changes[:0]
	for ; words != 0; words &= words - 1 {
		start := 8 * bits.TrailingZeros64(words)
		for d := difference(min(start, last)) >> (8 * max(start-last, 0) & 63); d != 0; {
			low := bits.TrailingZeros64(d) & 56
			at := start + low/8
			was, is := t.rows[at][anchor[at]], t.rows[at][state[at]]
			if was == nil || is == nil {
				was, is = t.addRow(at, anchor[at]), t.addRow(at, state[at])
			}
			changes, d = append(changes, was, is), d&^(0xff<<low)
		}
	}
	t.changes = changes
}

// group returns four hashes of the state that was last compared.
func (t *tabulation) group(n int) (a, b, c, d uint64) {
	g := &t.hashes[n]
	a, b, c, d = g[0], g[1], g[2], g[3]
	for _, change := range t.changes {
		g = &change[n]
		a, b, c, d = a^g[0], b^g[1], c^g[2], d^g[3]
	}
	return a, b, c, d
}

func (t *tabulation) moveTo(state []byte) {
	t.compare(state)
	for n := range t.groups() {
		g := &t.hashes[n]
		g[0], g[1], g[2], g[3] = t.group(n)
	}
	copy(t.anchor, state)
}

func (t *tabulation) hash(state []byte) uint64 {
	t.compare(state)
	least := uint64(math.MaxUint64)
	for n := range t.groups() {
		a, b, c, d := t.group(n)
		least = min(least, a, b, c, d)
	}
	return max((least^least>>32)*0x9e3779b97f4a7c15, 1) // spread out again, and as distinct as before
}
