package registration

import "container/heap"

// ranked is an item of at most one ranking. The order is total, so replicas agree on which item is
// first however each came by its ranking.
type ranked[T any] interface {
	before(other T) bool
	place() *rank
}

// rank is an item's position plus one, or zero if it is in no ranking.
type rank int

func (r *rank) place() *rank { return r }

// ranking is a priority queue from which any item can be taken.
type ranking[T ranked[T]] []T

// put adds an item, or moves one that has changed.
func (r *ranking[T]) put(item T) {
	if at := *item.place(); at == 0 {
		heap.Push(r, item)
	} else {
		heap.Fix(r, int(at)-1)
	}
}

func (r *ranking[T]) drop(item T) {
	if at := *item.place(); at != 0 {
		heap.Remove(r, int(at)-1)
	}
}

func (r ranking[T]) Len() int           { return len(r) }
func (r ranking[T]) Less(i, j int) bool { return r[i].before(r[j]) }

func (r ranking[T]) Swap(i, j int) {
	r[i], r[j] = r[j], r[i]
	*r[i].place(), *r[j].place() = rank(i+1), rank(j+1)
}

func (r *ranking[T]) Push(item any) {
	*r = append(*r, item.(T))
	*item.(T).place() = rank(len(*r))
}

func (r *ranking[T]) Pop() any {
	last := len(*r) - 1
	item := (*r)[last]
	clear((*r)[last:])
	*r, *item.place() = (*r)[:last], 0
	return item
}
