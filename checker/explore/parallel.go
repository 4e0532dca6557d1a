package explore

import (
	"sync"
	"sync/atomic"
)

// inRanges splits 0..n into ranges of a given size and hands them to a few goroutines, each of
// which passes its own number to do and stops when that returns false. A single range is done by the caller.
//
// Each goroutine starts on its own stretch of the ranges, since neighbours share much that is then in
// its cache, and helps with the others' afterwards.
func inRanges(workers, n, size int, do func(worker, from, to int) bool) {
	ranges := (n + size - 1) / size
	workers = min(workers, ranges)
	taken := make([]atomic.Int64, workers) // of each stretch
	start := func(stretch int) int { return stretch*(ranges/workers) + min(stretch, ranges%workers) }
	work := func(worker int) {
		for i := range workers {
			stretch := (worker + i) % workers
			take := func() int { return start(stretch) + int(taken[stretch].Add(1)) - 1 }
			for next := take(); next < start(stretch+1); next = take() {
				if !do(worker, next*size, min((next+1)*size, n)) {
					return
				}
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
}
