package linearize

import (
	"encoding/binary"
	"math"
	"slices"
)

// slice is one stretch of a window that is too wide for Porcupine. Every way through it is
// explored, and the next slice starts from all the nodes at which they leave it.
type slice[S comparable] struct {
	end     int // a node leaves once this many operations of the window are open or placed
	leaving []*node[S]
	seen    map[situation[S]]bool // across the searches from all starting nodes
}

// situation is all that the future of a node depends on.
type situation[S comparable] struct {
	state    S
	doubtful bool
	called   int
	open     string
}

// sweep searches a window slice by slice, in memory that does not grow with the square of its width.
func (s *searcher[S]) sweep(root *node[S]) {
	s.findChoices(root)
	for starts, end := []*node[S]{root}, stride; len(starts) > 0; starts, end = s.slice.leaving, end+stride {
		s.slice = &slice[S]{end: end, seen: map[situation[S]]bool{}}
		if end >= len(s.ops) {
			s.slice.end = math.MaxInt // the cut ends the last slice
		}
		for _, start := range starts {
			if s.past != nil || s.stopped() {
				return
			}
			if start.closed = !s.slice.admit(start); !start.closed {
				s.ask(start, slices.Concat(start.open, s.ops[start.called:min(end, len(s.ops))]))
			}
		}
	}
}

// admit reports whether the search should go on from a node within this slice.
func (sl *slice[S]) admit(n *node[S]) bool {
	var open []byte
	for _, op := range n.open {
		open = binary.AppendUvarint(open, uint64(op))
	}
	at := situation[S]{n.state, n.doubtful, n.called, string(open)}
	if sl.seen[at] {
		return false
	}
	if sl.seen[at] = true; n.called >= sl.end {
		sl.leaving = append(sl.leaving, n)
		return false
	}
	return true
}
