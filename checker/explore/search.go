package explore

import (
	"cmp"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handoff-protocols/handoff/checker/internal/limits"
	"github.com/handoff-protocols/handoff/model"
)

// search is one breadth-first search. It only notices that a level holds trouble; what the
// trouble is, and the way to it, is worked out afterwards.
type search[S any] struct {
	machine *model.Machine[S]
	rules   rulebook[S]
	options Options
	watch   *limits.Watch
	table   *table
	shelf   *shelf[S]
	workers []*worker[S]
	graph   *graph    // only if there are liveness rules
	exact   *register // only if whole states are compared
	reduced bool      // by symmetry

	sighting    atomic.Pointer[sighting] // of trouble
	transitions int64                    // out of the levels that were expanded in full

	mu       sync.Mutex
	tree     tree
	reported time.Time
}

// chunk is a part of a level: states with consecutive numbers.
type chunk[S any] struct {
	first, count uint32
	states       []S   // nil if they are on the shelf
	at           int64 // their place there
}

const (
	chunkStates   = 256
	progressEvery = 100 * time.Millisecond
)

func newSearch[S any](machine *model.Machine[S], watch *limits.Watch, options Options) *search[S] {
	s := &search[S]{
		machine:  machine,
		rules:    newRulebook(machine.Rules),
		options:  options,
		watch:    watch,
		table:    newTable(options.Workers, watch.Reserve),
		reported: time.Now(),
	}
	allowance := cmp.Or(options.SpillAfter, watch.Memory()/8) / 2
	if s.tree.shelf = newShelf[link](pageLinks, allowance, watch.Fail); !machine.Flat() {
		allowance = math.MaxUint64
	}
	s.shelf = newShelf[S](chunkStates, allowance, watch.Fail)
	if options.Exact {
		s.exact = new(register)
	}
	if exhaustive := options.Walks == 0 && options.Follow == nil; exhaustive && len(s.rules.leadsTo) > 0 {
		s.graph = newGraph()
	} else {
		s.reduced = exhaustive && !options.NoSymmetry && machine.Symmetric()
	}
	for range options.Workers {
		s.workers = append(s.workers, newWorker(s))
	}
	return s
}

func (s *search[S]) close() {
	s.shelf.close()
	s.tree.shelf.close()
}

// run searches until no state is left, trouble is found or a limit is passed.
func (s *search[S]) run() {
	s.workers[0].start()
	for level := s.sealLevel(); len(level) > 0; level = s.sealLevel() {
		inRanges(len(s.workers), len(level), 1, func(worker, i, _ int) bool {
			s.workers[worker].expandChunk(&level[i])
			return !s.stopped()
		})
	}
}

func (s *search[S]) stopped() bool { return s.sighting.Load() != nil || s.watch.Err() != nil }

// sealLevel ends the level being found, and returns it if it is to be expanded.
func (s *search[S]) sealLevel() (level []chunk[S]) {
	if s.stopped() {
		return nil
	}
	s.transitions = 0
	for _, w := range s.workers {
		w.handOver()
		level, w.next = append(level, w.next...), w.next[:0]
		s.transitions += w.transitions
	}
	if len(level) > 0 {
		s.tree.endLevel()
	}
	return level
}

// number adds states to the tree, and returns the number of the first.
func (s *search[S]) number(links []link) uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.tree.add(links)
	if s.tree.count > maxStates {
		s.watch.Fail(errors.New("there are more than 4.2 billion states, the most that one search can number"))
	}
	s.reportProgress(Progress{States: int64(s.tree.count), Depth: s.tree.depth()})
	return first
}

// reportProgress needs the lock.
func (s *search[S]) reportProgress(progress Progress) {
	if s.options.Progress != nil && time.Since(s.reported) >= progressEvery {
		s.reported = time.Now()
		s.options.Progress(progress)
	}
}
