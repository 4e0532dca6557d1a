package explore

import (
	"slices"
	"sync"
	"sync/atomic"
)

// table is the set of fingerprints seen, shared by all workers. It is open-addressed and filled by
// compare-and-swap. A fingerprint's top bits choose its bucket, so growing streams through memory in
// order. Zero marks an empty slot.
type table struct {
	slots
	workers int
	reserve func(bytes uint64) bool

	growing  sync.RWMutex // held for reading while slots are in use
	reserved atomic.Int64 // fingerprints stored, plus those that batches under way may store
}

// slots are a table's memory at one size.
type slots struct {
	prints []uint64
	shift  uint
}

const (
	firstTableBits = 10
	bucketSlots    = 4
	// Below this size a table grows fourfold, since memory is then cheaper than copying.
	smallTableSlots = 1 << 24
)

func newTable(workers int, reserve func(bytes uint64) bool) *table {
	return &table{slots: slots{make([]uint64, 1<<firstTableBits), 64 - firstTableBits}, workers: workers, reserve: reserve}
}

// insertAll adds a batch of fingerprints and returns, in the memory of fresh, the positions of those
// that were new. Zeros are skipped. If the table would outgrow the memory limit, it adds none, and
// reserve has ended the search. It returns the slots too, for prefetching the next batch.
func (t *table) insertAll(prints []uint64, fresh []int) ([]int, slots) {
	if !t.makeRoom(len(prints)) {
		return fresh[:0], slots{}
	}
	s := t.slots
	absent, count := s.notInBucket(prints, nonZero(prints, fresh)), 0
	for _, i := range absent {
		if absent[count] = i; s.insert(prints[i]) {
			count++
		}
	}
	t.growing.RUnlock()
	t.reserved.Add(int64(count - len(prints)))
	return absent[:count], s
}

// nonZero returns the positions of the fingerprints that are not zero. Like notInBucket, it has no
// branch to mispredict.
func nonZero(prints []uint64, positions []int) []int {
	positions, count := slices.Grow(positions[:0], len(prints))[:len(prints)], 0
	for i, fp := range prints {
		positions[count] = i
		count += int((fp | -fp) >> 63)
	}
	return positions[:count]
}

// notInBucket keeps the positions of the fingerprints that are not in their own bucket. Most are there.
func (s slots) notInBucket(prints []uint64, positions []int) []int {
	count := 0
	for _, i := range positions {
		fp := prints[i]
		b := (*[bucketSlots]uint64)(s.prints[s.bucketOf(fp):])
		nearest := min(fp^atomic.LoadUint64(&b[0]), fp^atomic.LoadUint64(&b[1]),
			fp^atomic.LoadUint64(&b[2]), fp^atomic.LoadUint64(&b[3]))
		positions[count] = i
		count += int((nearest | -nearest) >> 63)
	}
	return positions[:count]
}

// bucketOf returns the slot at which the search for a fingerprint starts.
func (s slots) bucketOf(fp uint64) uint64 { return fp >> (s.shift & 63) &^ (bucketSlots - 1) }

func (s slots) insert(fp uint64) bool {
	for at := s.bucketOf(fp); ; {
		switch held := atomic.LoadUint64(&s.prints[at]); {
		case held == fp:
			return false
		case held != 0:
			at = (at + 1) & uint64(len(s.prints)-1)
		case atomic.CompareAndSwapUint64(&s.prints[at], 0, fp):
			return true
		}
	}
}

// makeRoom reserves room for n fingerprints. If it succeeds, the read lock is held.
func (t *table) makeRoom(n int) bool {
	needed := t.reserved.Add(int64(n))
	for {
		t.growing.RLock()
		if t.fits(needed) {
			return true
		}
		t.growing.RUnlock()
		if !t.grow(needed) {
			return false
		}
	}
}

func (t *table) fits(prints int64) bool { return prints <= int64(len(t.prints)/4*3) }

func (t *table) grow(needed int64) bool {
	t.growing.Lock()
	defer t.growing.Unlock()
	if t.fits(needed) { // another worker was first
		return true
	}
	bits := uint(1)
	if len(t.prints) < smallTableSlots {
		bits = 2
	}
	if !t.reserve(8 * uint64(len(t.prints)) << bits) {
		return false
	}
	old, grown := t.prints, slots{make([]uint64, len(t.prints)<<bits), t.shift - bits}
	useHugePages(grown.prints)
	const share = 1 << 18
	strays := make([][]uint64, len(old)/share+1)
	inRanges(t.workers, len(old), share, func(_, from, to int) bool {
		strays[from/share] = grown.fill(old[from:to], uint64(from)<<bits, uint64(to)<<bits)
		release(old[from:to])
		return true
	})
	for _, fp := range slices.Concat(strays...) {
		grown.insert(fp)
	}
	t.slots = grown
	return true
}

// fill stores fingerprints in a range of slots that no other goroutine uses, and returns those
// that belong outside it.
func (s slots) fill(prints []uint64, from, to uint64) (strays []uint64) {
	clear(s.prints[from:to]) // a page that is read before it is written takes two faults
	for _, fp := range prints {
		if fp == 0 {
			continue
		}
		at := s.bucketOf(fp)
		for from <= at && at < to && s.prints[at] != 0 {
			at++
		}
		if from <= at && at < to {
			s.prints[at] = fp
		} else {
			strays = append(strays, fp)
		}
	}
	return strays
}

// slotOf returns where a fingerprint is stored. It must be there, and the search must be over.
func (s slots) slotOf(fp uint64) uint64 {
	at := s.bucketOf(fp)
	for s.prints[at] != fp {
		at = (at + 1) & uint64(len(s.prints)-1)
	}
	return at
}

// replaceBySlots is slotOf for a batch.
func (s slots) replaceBySlots(prints []uint64) {
	for batch := range slices.Chunk(prints, batchSuccessors) {
		s.prefetch(batch)
		for i, fp := range batch {
			batch[i] = s.slotOf(fp)
		}
	}
}
