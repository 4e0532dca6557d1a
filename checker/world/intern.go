package world

import (
	"slices"
	"sync"
	"sync/atomic"
)

// pool numbers distinct values, so that a state of the world is a few small integers.
// Reading takes no lock.
type pool[V any] struct {
	mu      sync.Mutex
	numbers map[string]uint32
	values  atomic.Pointer[[]*V]
}

// number returns the number of a key, making its value if it is new.
func (p *pool[V]) number(key []byte, create func() *V) uint32 {
	p.mu.Lock()
	defer p.mu.Unlock()
	number, known := p.numbers[string(key)]
	if !known {
		if p.numbers == nil {
			p.numbers = map[string]uint32{}
			p.values.Store(new([]*V))
		}
		values := append(*p.values.Load(), create())
		number = uint32(len(values) - 1)
		p.numbers[string(key)] = number
		p.values.Store(&values)
	}
	return number
}

func (p *pool[V]) at(number uint32) *V { return (*p.values.Load())[number] }

// memo remembers what a few inputs did to one value. Reading takes no lock, and two goroutines that
// work out the same entry get equal results.
type memo[V any] struct {
	entries atomic.Pointer[[]memoEntry[V]]
}

type memoEntry[V any] struct {
	input  uint32
	result V
}

func (m *memo[V]) get(input uint32, work func() V) V {
	var known []memoEntry[V]
	old := m.entries.Load()
	if old != nil {
		known = *old
	}
	for i := range known {
		if known[i].input == input {
			return known[i].result
		}
	}
	result := work()
	known = append(slices.Clip(known), memoEntry[V]{input, result})
	m.entries.CompareAndSwap(old, &known) // an entry that loses the race is worked out again
	return result
}
