package model

import (
	"bytes"
	"reflect"
	"sync"
)

// Refines requires that a spec does only what a more abstract one allows. Seen through the mapping,
// it must start in the abstract spec's initial state, and each of its steps must change nothing or
// be one step of the abstract spec. It then keeps that spec's always and every-step rules too.
func Refines[S, A any](name string, abstract Spec[A], mapping func(*S) A) Rule[S] {
	machine, err := abstract.Compile()
	views := sync.Pool{New: func() any { return &view[A]{Machine: machine} }}
	return Rule[S]{
		Name: name, Kind: RefinesRule, Funcs: []reflect.Value{reflect.ValueOf(mapping)}, err: err,
		Holds: func(s *S) bool {
			v := view[A]{Machine: machine, before: machine.Clone(&machine.Init), after: mapping(s)}
			return v.reaches(&v.before)
		},
		Across: func(before, after *S) bool {
			v := views.Get().(*view[A])
			defer views.Put(v)
			v.before, v.after = mapping(before), mapping(after)
			return v.reaches(&v.before) || v.isOneStep()
		},
	}
}

// view is a step as an abstract machine sees it.
type view[A any] struct {
	*Machine[A]
	before, after A
	out           Successors[A]
	keys          [2][]byte
}

func (v *view[A]) reaches(state *A) bool {
	return bytes.Equal(v.Key(&v.after, &v.keys[0]), v.Key(state, &v.keys[1]))
}

func (v *view[A]) isOneStep() bool {
	v.out.Reset()
	for i := range v.Moves {
		v.Moves[i].Expand(&v.before, &v.out)
	}
	for i := range v.out.States() {
		if v.reaches(&v.out.states[i]) {
			return true
		}
	}
	return false
}
