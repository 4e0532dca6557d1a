// Package timers keeps the timers that a core sets. It has no clock: time is passed in.
package timers

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
)

// Never is the deadline of a set with no timers.
const Never = time.Duration(math.MaxInt64)

// Set is one core's timers. The zero value is empty.
type Set[ID comparable] struct {
	queue queue[ID]
	byID  map[ID]*timer[ID]
}

type timer[ID comparable] struct {
	id    ID
	at    time.Duration
	index int
}

// Update sets and stops timers. Each runs up to a quarter longer than asked, so that parties that
// failed together do not try again together.
func (s *Set[ID]) Update(changes []core.Timer[ID], now time.Duration, random *rand.Rand) {
	for _, change := range changes {
		if change.After == 0 {
			s.stop(change.ID)
		} else {
			s.Set(change.ID, now+change.After+time.Duration(random.Int64N(int64(change.After/4)+1)))
		}
	}
}

// Set makes a timer fire at an exact time.
func (s *Set[ID]) Set(id ID, at time.Duration) {
	if t := s.byID[id]; t != nil {
		t.at = at
		heap.Fix(&s.queue, t.index)
		return
	}
	if s.byID == nil {
		s.byID = map[ID]*timer[ID]{}
	}
	t := &timer[ID]{id: id, at: at}
	s.byID[id] = t
	heap.Push(&s.queue, t)
}

func (s *Set[ID]) stop(id ID) {
	if t := s.byID[id]; t != nil {
		heap.Remove(&s.queue, t.index)
		delete(s.byID, id)
	}
}

// Deadline returns when the next timer fires.
func (s *Set[ID]) Deadline() time.Duration {
	if len(s.queue) == 0 {
		return Never
	}
	return s.queue[0].at
}

// Fire takes out each timer that is due, earliest first, and calls fire, which may set more.
func (s *Set[ID]) Fire(now time.Duration, fire func(ID)) {
	for s.Deadline() <= now {
		id := s.queue[0].id
		s.stop(id)
		fire(id)
	}
}

// Clear stops every timer.
func (s *Set[ID]) Clear() { *s = Set[ID]{} }

type queue[ID comparable] []*timer[ID]

func (q queue[ID]) Len() int           { return len(q) }
func (q queue[ID]) Less(i, j int) bool { return q[i].at < q[j].at }

func (q queue[ID]) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue[ID]) Push(x any) {
	t := x.(*timer[ID])
	t.index, *q = len(*q), append(*q, t)
}

func (q *queue[ID]) Pop() any {
	last := (*q)[len(*q)-1]
	(*q)[len(*q)-1], *q = nil, (*q)[:len(*q)-1]
	return last
}
