package sequential

import "fmt"

// RegisterInput is an operation on a register. Make one with Read, Write or CompareAndSet.
type RegisterInput[V comparable] struct {
	kind     registerKind
	from, to V
}

type registerKind uint8

const (
	read registerKind = iota
	write
	compareAndSet
)

// Read returns the register's value.
func Read[V comparable]() RegisterInput[V] { return RegisterInput[V]{kind: read} }

// Write replaces the register's value.
func Write[V comparable](value V) RegisterInput[V] { return RegisterInput[V]{kind: write, to: value} }

// CompareAndSet replaces the value from with to, and is refused if it finds any other.
func CompareAndSet[V comparable](from, to V) RegisterInput[V] {
	return RegisterInput[V]{kind: compareAndSet, from: from, to: to}
}

func (in RegisterInput[V]) String() string {
	switch in.kind {
	case write:
		return fmt.Sprint("write ", in.to)
	case compareAndSet:
		return fmt.Sprintf("cas from %v to %v", in.from, in.to)
	default:
		return "read"
	}
}

// RegisterOutput is zero for a write, and for a compare-and-set that succeeded.
type RegisterOutput[V comparable] struct {
	Value   V    // what a read returned
	Refused bool // a compare-and-set found another value
}

// Register holds one value, with read, write and compare-and-set.
func Register[V comparable](initial V) Model[V, RegisterInput[V], RegisterOutput[V]] {
	return Model[V, RegisterInput[V], RegisterOutput[V]]{
		Name:     "register",
		Initial:  initial,
		Apply:    applyRegister[V],
		ReadOnly: func(in RegisterInput[V]) bool { return in.kind == read },
		Access:   RegisterInput[V].access,
		Result: func(in RegisterInput[V], out RegisterOutput[V]) string {
			if in.kind == read {
				return fmt.Sprint(out.Value)
			}
			return Refusal(out.Refused).String()
		},
	}
}

func applyRegister[V comparable](value V, in RegisterInput[V]) (V, RegisterOutput[V]) {
	switch {
	case in.kind == read:
		return value, RegisterOutput[V]{Value: value}
	case in.kind == compareAndSet && value != in.from:
		return value, RegisterOutput[V]{Refused: true}
	}
	return in.to, RegisterOutput[V]{}
}

func (in RegisterInput[V]) access(out *RegisterOutput[V]) (Access[V], bool) {
	plain := out == nil || *out == RegisterOutput[V]{}
	switch {
	case in.kind == write:
		return leaves(in.to), plain
	case in.kind == compareAndSet:
		return swaps(in.from, in.to), plain
	case out == nil:
		return Access[V]{}, true
	}
	return needs(out.Value), !out.Refused
}
