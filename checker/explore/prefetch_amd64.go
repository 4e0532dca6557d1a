package explore

// prefetch starts to load the buckets of some fingerprints, and does not wait for them.
func (s *slots) prefetch(prints []uint64) { prefetch(s.prints, s.shift, prints) }

//go:noescape
func prefetch(slots []uint64, shift uint, prints []uint64)
