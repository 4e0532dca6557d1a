package model

import (
	"math"
	"math/bits"
	"unsafe"
)

// With few renamings, it is quicker to hash a state under all of them at once, and take the least
// hash, than to find its canonical form. The hash is the exclusive or of one random word for each bit
// that is set. So each byte has its own share in it, which is looked up, and a state that differs
// from the last in a few bytes takes a few look-ups.

const (
	maxTabulated = 24 // renamings
	maxWords     = 64 // of 8 bytes, in a state
)

// hashes has a hash for each renaming, four to a group. Some are repeated to fill the last group.
type hashes [maxTabulated / 4][4]uint64

// row describes a state with only one byte set, under each renaming. Two rows of one position
// differ by what changing that byte does.
type row struct {
	hashes  hashes
	weights [maxTabulated]uint64
}

// change is the rows of one byte in the anchor and in another state.
type change struct{ was, is *row }

// tabulation hashes states under every renaming.
type tabulation struct {
	renamings []shuffle
	rows      []*row // by value and then by position, so that the usual values share cache lines
	anchor    []byte
	hashes    hashes   // of the anchor
	changes   []change // from it to the state that was last compared
}

func (a *atlas) canTabulate(size int) bool {
	return a.renamings <= maxTabulated && size >= 8 && size <= 8*maxWords && a.canShuffle()
}

func newTabulation(a *atlas, size int) *tabulation {
	t := &tabulation{rows: make([]*row, 256*size), anchor: make([]byte, size), changes: make([]change, size)}
	for number := range a.renamings {
		t.renamings = append(t.renamings, a.newShuffle(new(a.numbered(number))))
	}
	t.hashes = t.addRow(0, 0).hashes
	return t
}

func (t *tabulation) addRow(at uintptr, value byte) *row {
	r, state, renamed := new(row), make([]byte, len(t.anchor)), make([]byte, len(t.anchor))
	t.rows[int(value)*len(state)+int(at)], state[at] = r, value
	for i := range 4 * t.groups() {
		t.renamings[i%len(t.renamings)].apply(renamed, state)
		r.weights[i] = weigh(renamed)
		for position, b := range renamed {
			for ; b != 0; b &= b - 1 {
				r.hashes[i/4][i%4] ^= mix(mix(uint64(8*position+bits.TrailingZeros8(b)), 0), 0)
			}
		}
	}
	return r
}

func (t *tabulation) groups() int { return (len(t.renamings) + 3) / 4 }

// compare finds the changes from the anchor to a state.
func (t *tabulation) compare(state []byte) {
	before, after, size, count := start(t.anchor), start(state), uintptr(len(state)), 0
	changes := t.changes[:cap(t.changes)]
	for words := differingWords(before, after, size); words != 0; words &= words - 1 {
		first := 8 * uintptr(bits.TrailingZeros64(words))
		loaded := min(first, size-8)
		for d := (word(before, loaded) ^ word(after, loaded)) >> (8 * (first - loaded) & 63); d != 0; count++ {
			low := uintptr(bits.TrailingZeros64(d)) & 56
			at := first + low/8
			was, is := t.rows[uintptr(*byteAt(before, at))*size+at], t.rows[uintptr(*byteAt(after, at))*size+at]
			if was == nil || is == nil {
				t.addRow(at, t.anchor[at])
				t.addRow(at, state[at])
				t.compare(state) // going on instead would cost the loop its registers
				return
			}
			changes[count], d = change{was, is}, d&^(0xff<<low)
		}
	}
	t.changes = t.changes[:count]
}

// differingWords returns a bit for each word that differs, without a branch to mispredict. The
// last word may overlap the one before it.
func differingWords(a, b unsafe.Pointer, size uintptr) uint64 {
	_, words := bits.Sub64(0, word(a, size-8)^word(b, size-8), 0)
	for end := (size - 1) &^ 7; end > 0; end -= 8 {
		_, differs := bits.Sub64(0, word(a, end-8)^word(b, end-8), 0)
		words = 2*words + differs
	}
	return words
}

// group returns four hashes of the state that was last compared.
func (t *tabulation) group(n int) (a, b, c, d uint64) {
	g := &t.hashes[n]
	a, b, c, d = g[0], g[1], g[2], g[3]
	for _, change := range t.changes {
		g, h := &change.was.hashes[n], &change.is.hashes[n]
		a, b, c, d = a^g[0]^h[0], b^g[1]^h[1], c^g[2]^h[2], d^g[3]^h[3]
	}
	return a, b, c, d
}

// moveTo makes a state the anchor.
func (t *tabulation) moveTo(state []byte) {
	t.compare(state)
	for n := range t.groups() {
		g := &t.hashes[n]
		g[0], g[1], g[2], g[3] = t.group(n)
	}
	copy(t.anchor, state)
}

// least returns the fingerprint of the family of the state that was last compared.
func (t *tabulation) least() uint64 {
	least := uint64(math.MaxUint64)
	for n := range t.groups() {
		a, b, c, d := t.group(n)
		least = min(least, a, b, c, d)
	}
	return max(spread(least), 1)
}

// gain returns how much more than the anchor that state weighs, under one renaming of both.
func (t *tabulation) gain(renaming uint64) (gain uint64) {
	for _, change := range t.changes {
		gain += change.is.weights[renaming] - change.was.weights[renaming]
	}
	return gain
}

// weigh adds up the halves of each word of a state, each times a random factor. Each byte has its own
// share in that too, and a whole state is weighed without a look-up or a branch to mispredict.
func weigh(state []byte) uint64 {
	key, last := start(state), uintptr(len(state)-8)
	weight := factors[maxWords-1].times(word(key, last))
	for at := uintptr(0); at < last; at += 8 {
		weight += factors[at/8%maxWords].times(word(key, at))
	}
	return weight
}

type factor struct{ high, low uint64 }

func (f *factor) times(word uint64) uint64 { return word>>32*f.high + uint64(uint32(word))*f.low }

var factors = func() (odd [maxWords]factor) {
	for i := range odd {
		odd[i] = factor{mix(mix(uint64(i), 1), 0) | 1, mix(mix(uint64(i), 2), 0) | 1}
	}
	return odd
}()

// spread scrambles a number. Distinct ones stay distinct, and zero stays zero.
func spread(n uint64) uint64 { return (n ^ n>>32) * 0x9e3779b97f4a7c15 }
