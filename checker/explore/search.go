package explore

import (
	"errors"
	"slices"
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
	workers []*worker[S]
	graph   *graph // only if there are liveness rules

	troubled    atomic.Bool
	transitions int64 // out of the levels that were expanded in full

	mu       sync.Mutex
	tree     tree
	next     []*chunk[S] // the level being found
	spare    []*chunk[S]
	reported time.Time
}

// chunk is a part of a level: states with consecutive numbers.
type chunk[S any] struct {
	first  uint32
	states []S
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
	if len(s.rules.leadsTo) > 0 {
		s.graph = newGraph()
	}
	for range options.Workers {
		s.workers = append(s.workers, newWorker(s))
	}
	return s
}

// run searches until no state is left, trouble is found or a limit is passed.
func (s *search[S]) run() {
	s.workers[0].start()
	for s.sealLevel() {
		level := s.next
		s.next = nil
		inRanges(len(s.workers), len(level), 1, func(worker, i, _ int) {
			if !s.stopped() {
				s.workers[worker].expandChunk(level[i])
			}
		})
	}
}

func (s *search[S]) stopped() bool { return s.troubled.Load() || s.watch.Err() != nil }

// sealLevel ends the level being found, and reports whether it is to be expanded.
func (s *search[S]) sealLevel() bool {
	if s.stopped() {
		return false
	}
	s.transitions = 0
	for _, w := range s.workers {
		w.handOver()
		s.transitions += w.transitions
	}
	if len(s.next) == 0 {
		return false
	}
	s.tree.endLevel()
	return true
}

// exchange adds a chunk to the level being found, and returns an empty one.
func (s *search[S]) exchange(full *chunk[S], links []link) *chunk[S] {
	s.mu.Lock()
	defer s.mu.Unlock()
	full.first = s.tree.add(links)
	s.next = append(s.next, full)
	if s.tree.count > maxStates {
		s.watch.Fail(errors.New("there are more than 4.2 billion states, the most that one search can number"))
	}
	s.reportProgress()
	if len(s.spare) == 0 {
		return &chunk[S]{states: make([]S, 0, cap(full.states))}
	}
	empty := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	return empty
}

func (s *search[S]) recycle(used *chunk[S]) {
	used.states = used.states[:0]
	s.mu.Lock()
	s.spare = append(s.spare, used)
	s.mu.Unlock()
}

func (s *search[S]) reportProgress() {
	if s.options.Progress != nil && time.Since(s.reported) >= progressEvery {
		s.reported = time.Now()
		s.options.Progress(Progress{States: int64(s.tree.count), Depth: s.tree.depth()})
	}
}

func (s *search[S]) anyWorker(has func(*worker[S]) bool) bool {
	return slices.ContainsFunc(s.workers, has)
}
