package explore

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

// shelf holds blocks of flat values that no longer fit in memory, in a temporary file that is made
// at the first need. Every block has room for the same number of values.
type shelf[E any] struct {
	blockValues int
	allowance   atomic.Int64 // the bytes that may still be kept in memory instead
	fail        func(error)

	mu   sync.Mutex
	file *os.File
	end  int64
	free []int64
}

func newShelf[E any](blockValues int, allowance uint64, fail func(error)) *shelf[E] {
	s := &shelf[E]{blockValues: blockValues, fail: fail}
	s.allowance.Store(int64(min(allowance, 1<<62)))
	return s
}

func (s *shelf[E]) blockBytes() int64 { return int64(s.blockValues) * int64(unsafe.Sizeof(*new(E))) }

// allows reports whether one more block may stay in memory.
func (s *shelf[E]) allows() bool { return s.allowance.Add(-s.blockBytes()) >= 0 }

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
		if s.file, err = os.CreateTemp("", "handoff-search-*"); err != nil {
			return 0, err
		}
		_ = os.Remove(s.file.Name()) // where that works, not even kill -9 leaves the file behind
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

func (s *shelf[E]) close() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

func bytesOf[E any](values []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(E))))
}
