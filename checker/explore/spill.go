package explore

import (
	"fmt"
	"io"
	"sync"
	"unsafe"

	"github.com/handoff-protocols/handoff/checker/internal/scratch"
)

// shelf gives out blocks of memory until its allowance is spent, and after that keeps blocks in a
// temporary file. Every block has room for the same number of values.
type shelf[E any] struct {
	blockValues int
	fail        func(error)

	mu         sync.Mutex
	allowance  int64 // in bytes
	slab       []E   // what is left of the latest allocation
	slabBlocks int
	spare      [][]E
	file       *scratch.File
	end        int64
	free       []int64
}

func newShelf[E any](blockValues int, allowance uint64, fail func(error)) *shelf[E] {
	return &shelf[E]{blockValues: blockValues, fail: fail, allowance: int64(min(allowance, 1<<62))}
}

func (s *shelf[E]) blockBytes() int64 { return int64(s.blockValues) * int64(unsafe.Sizeof(*new(E))) }

// Blocks come from slabs that double up to this size, which is enough for huge pages.
const slabBytes = 8 << 20

// allocate returns an empty block, or nil if the allowance is spent.
func (s *shelf[E]) allocate() (block []E) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.spare) - 1; last >= 0 {
		block, s.spare = s.spare[last], s.spare[:last]
		return block
	}
	if size := max(s.blockBytes(), 1); len(s.slab) == 0 && s.allowance < size {
		return nil
	} else if len(s.slab) == 0 {
		s.slabBlocks = max(1, min(2*s.slabBlocks, int(min(s.allowance, slabBytes)/size)))
		s.slab, s.allowance = make([]E, s.slabBlocks*s.blockValues), s.allowance-int64(s.slabBlocks)*size
		useHugePages(s.slab)
	}
	block, s.slab = s.slab[:0:s.blockValues], s.slab[s.blockValues:]
	return block
}

// recycle takes back a block of memory.
func (s *shelf[E]) recycle(block []E) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spare = append(s.spare, block[:0])
}

// put writes a block and returns its place.
func (s *shelf[E]) put(values []E) int64 {
	at, err := s.reserve()
	if err == nil {
		_, err = s.file.WriteAt(bytesOf(values), at)
	}
	s.check(err)
	return at
}

func (s *shelf[E]) reserve() (at int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = scratch.Create("search"); err != nil {
			return 0, err
		}
	}
	if last := len(s.free) - 1; last >= 0 {
		at, s.free = s.free[last], s.free[:last]
		return at, nil
	}
	at, s.end = s.end, s.end+s.blockBytes()
	return at, nil
}

// get reads a block back, and reports whether it could.
func (s *shelf[E]) get(at int64, values []E) bool {
	_, err := io.ReadFull(io.NewSectionReader(s.file, at, s.blockBytes()), bytesOf(values))
	return s.check(err)
}

// discard frees the place of a block.
func (s *shelf[E]) discard(at int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, at)
}

func (s *shelf[E]) check(err error) bool {
	if err != nil {
		s.fail(fmt.Errorf("the search has outgrown its memory, and cannot spill to disk: %w", err))
	}
	return err == nil
}

func (s *shelf[E]) close() { s.file.Discard() }

func bytesOf[E any](values []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(E))))
}
