//go:build !amd64

package explore

import "sync/atomic"

// prefetch loads the buckets of some fingerprints, so that the processor waits for them all together.
func (s *slots) prefetch(prints []uint64) {
	for i := 0; i < len(prints) && s.prints != nil; i++ {
		atomic.LoadUint64(&s.prints[s.bucketOf(prints[i])])
	}
}
