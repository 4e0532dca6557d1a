package explore

import (
	"sync"
	"sync/atomic"
)

// inRanges splits 0..n into ranges of a given size and hands them to a few goroutines, each of
// which passes its own number to do and stops when that returns false. A single range is done by the caller.
func inRanges(workers, n, size int, do func(worker, from, to int) bool) {
	var next atomic.Int64
	work := func(worker int) {
		for {
			from := int(next.Add(int64(size))) - size
			if from >= n || !do(worker, from, min(from+size, n)) {
				return
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers && worker*size < n; worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
}
