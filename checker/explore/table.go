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
	growing  sync.RWMutex // held for reading while slots are in use
	slots    []uint64
	shift    uint
	reserved atomic.Int64 // fingerprints stored, plus those that batches under way may store
	workers  int
	reserve  func(bytes uint64) bool
}

const (
	firstTableBits = 10
	bucketSlots    = 4
	// Below this size a table grows fourfold, since memory is then cheaper than copying.
	smallTableSlots = 1 << 22
)

func newTable(workers int, reserve func(bytes uint64) bool) *table {
	return &table{slots: make([]uint64, 1<<firstTableBits), shift: 64 - firstTableBits, workers: workers, reserve: reserve}
}

// insertAll adds a batch of fingerprints and returns, in the memory of fresh, the positions of those
// that were new. Zeros are skipped. If the table would outgrow the memory limit, it adds none, and
// reserve has ended the search.
func (t *table) insertAll(prints []uint64, fresh []int) []int {
	if !t.makeRoom(len(prints)) {
		return fresh[:0]
	}
	t.touch(prints)
	absent := t.notInBucket(prints, slices.Grow(fresh, len(prints))[:len(prints)])
	fresh = absent[:0]
	for _, i := range absent {
		if insert(t.slots, bucketOf(prints[i], t.shift), prints[i]) {
			fresh = append(fresh, i)
		}
	}
	t.growing.RUnlock()
	t.reserved.Add(int64(len(fresh) - len(prints)))
	return fresh
}

// notInBucket returns the positions of the fingerprints that are neither zero nor in their own
// bucket. Most are there, and this finds them without a branch to mispredict.
func (t *table) notInBucket(prints []uint64, positions []int) []int {
	slots, shift, count := t.slots, t.shift, 0
	for i, fp := range prints {
		b := (*[bucketSlots]uint64)(slots[bucketOf(fp, shift):])
		nearest := min(fp, fp^atomic.LoadUint64(&b[0]), fp^atomic.LoadUint64(&b[1]),
			fp^atomic.LoadUint64(&b[2]), fp^atomic.LoadUint64(&b[3]))
		positions[count] = i
		count += int((nearest | -nearest) >> 63)
	}
	return positions[:count]
}

// bucketOf returns the slot at which the search for a fingerprint starts.
func bucketOf(fp uint64, shift uint) uint64 { return fp >> (shift & 63) &^ (bucketSlots - 1) }

func insert(slots []uint64, at, fp uint64) bool {
	for {
		switch held := atomic.LoadUint64(&slots[at]); {
		case held == fp:
			return false
		case held != 0:
			at = (at + 1) & uint64(len(slots)-1)
		case atomic.CompareAndSwapUint64(&slots[at], 0, fp):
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

func (t *table) fits(prints int64) bool { return prints <= int64(len(t.slots)/4*3) }

func (t *table) grow(needed int64) bool {
	t.growing.Lock()
	defer t.growing.Unlock()
	if t.fits(needed) { // another worker was first
		return true
	}
	bits := uint(1)
	if len(t.slots) < smallTableSlots {
		bits = 2
	}
	if !t.reserve(8 * uint64(len(t.slots)) << bits) {
		return false
	}
	old, slots, shift := t.slots, make([]uint64, len(t.slots)<<bits), t.shift-bits
	useHugePages(slots)
	inRanges(t.workers, len(old), 1<<16, func(_, from, to int) {
		for _, fp := range old[from:to] {
			if fp != 0 {
				insert(slots, bucketOf(fp, shift), fp)
			}
		}
		release(old[from:to])
	})
	t.slots, t.shift = slots, shift
	return true
}

// slotOf returns where a fingerprint is stored. It must be there, and the search must be over.
func (t *table) slotOf(fp uint64) uint64 {
	at := bucketOf(fp, t.shift)
	for t.slots[at] != fp {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	return at
}

// replaceBySlots is slotOf for a batch.
func (t *table) replaceBySlots(prints []uint64) {
	for batch := range slices.Chunk(prints, batchSuccessors) {
		t.touch(batch)
		for i, fp := range batch {
			batch[i] = t.slotOf(fp)
		}
	}
}

// touch loads the slots of a batch before any is probed, so that the processor waits for all the
// cache misses together.
func (t *table) touch(prints []uint64) {
	slots, shift := t.slots, t.shift&63
	for _, fp := range prints {
		atomic.LoadUint64(&slots[fp>>shift])
	}
}
