package model

import (
	"fmt"
	"iter"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// Set is a flat set of small values, from 0 to 31. The zero value is empty.
type Set[E ~uint8] struct{ bits uint32 }

const setCapacity = 32

// Add puts e in the set.
func (s *Set[E]) Add(e E) {
	if e >= setCapacity {
		panic(Overflow("a Set holds only values below 32"))
	}
	s.bits |= 1 << e
}

// Remove takes e out of the set.
func (s *Set[E]) Remove(e E) { s.bits &^= 1 << e }

// Has reports whether e is in the set.
func (s Set[E]) Has(e E) bool { return s.bits&(1<<e) != 0 }

// Len returns the number of members.
func (s Set[E]) Len() int { return bits.OnesCount32(s.bits) }

// All yields the members in rising order.
func (s Set[E]) All() iter.Seq[E] {
	return func(yield func(E) bool) {
		for rest := s.bits; rest != 0 && yield(E(bits.TrailingZeros32(rest))); {
			rest &= rest - 1
		}
	}
}

func (s Set[E]) String() string { return "{" + join(slices.Collect(s.All())) + "}" }

// Array is the storage of a flat container. Its length is the container's capacity.
type Array[E any] interface {
	~[1]E | ~[2]E | ~[3]E | ~[4]E | ~[5]E | ~[6]E | ~[7]E | ~[8]E |
		~[10]E | ~[12]E | ~[16]E | ~[24]E | ~[32]E | ~[48]E | ~[64]E
}

// Queue is a flat first-in, first-out queue, such as Queue[Update, [4]Update]. The zero value is empty.
type Queue[E comparable, A Array[E]] struct {
	items  A // zero beyond length, so that equal queues have equal bytes
	length uint8
}

// Len returns the number of items.
func (q *Queue[E, A]) Len() int { return int(q.length) }

// At returns the item at position i, the front being 0.
func (q *Queue[E, A]) At(i int) E { return q.slice()[i] }

// Push adds an item at the back.
func (q *Queue[E, A]) Push(item E) { q.insert(q.Len(), item) }

// Pop removes and returns the item at the front.
func (q *Queue[E, A]) Pop() E {
	if q.length == 0 {
		panic(Overflow("Pop of an empty Queue"))
	}
	front := q.items[0]
	q.length = uint8(len(slices.Delete(q.slice(), 0, 1)))
	return front
}

func (q Queue[E, A]) String() string { return "[" + join(q.slice()) + "]" }

func (q *Queue[E, A]) slice() []E { return unsafe.Slice(&q.items[0], len(q.items))[:q.length] }

func (q *Queue[E, A]) insert(at int, item E) {
	if q.Len() == len(q.items) {
		panic(Overflow(fmt.Sprintf("a container of %v is full at %d: give it a longer array", reflect.TypeFor[E](), q.length)))
	}
	q.length++
	items := q.slice()
	copy(items[at+1:], items[at:])
	items[at] = item
}

func join[E any](items []E) string {
	texts := make([]string, len(items))
	for i := range items {
		texts[i] = format(reflect.ValueOf(&items[i]).Elem())
	}
	return strings.Join(texts, ", ")
}
