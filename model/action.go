package model

import (
	"fmt"
	"reflect"
	"slices"
)

// Action is one kind of step. Make one with [Do], [ForEach] or [Receive].
type Action[S any] struct {
	About
	waived map[string]bool
	body   body[S]
}

// About describes an action.
type About struct {
	Name     string
	Role     string
	Fairness Fairness
	// Environment marks an action that no implementation records, such as the loss of a message.
	Environment bool
	// Func is the author's function, and Param the type of its parameter.
	Func  reflect.Value
	Param reflect.Type
	// Receives says that the parameter is a message.
	Receives bool
	// From names the spec that the action was taken from unchanged, by [Within].
	From string
}

// Fairness says when a run that never takes an action does not count against a liveness rule. It
// applies to each value of the action's parameter on its own. Steps that change nothing are ignored.
type Fairness uint8

// The kinds of fairness.
const (
	Unfair Fairness = iota // the action need never be taken
	Weak                   // it is taken if it stays enabled
	Strong                 // it is taken if it is enabled again and again
)

func (f Fairness) String() string { return [...]string{"none", "weak", "strong"}[f] }

// Do makes an action without a parameter.
func Do[S any](name string, do func(*S, *Step)) Action[S] {
	action := ForEach(name, func(s *S, t *Step, _ struct{}) { do(s, t) }, []struct{}{{}})
	action.Func = reflect.ValueOf(do)
	return action
}

// ForEach makes an action that is explored with each value of a domain. A recorded step may give
// any value of the type.
func ForEach[S, P any](name string, do func(*S, *Step, P), domain []P) Action[S] {
	return Action[S]{
		About: About{Name: name, Func: reflect.ValueOf(do), Param: reflect.TypeFor[P]()},
		body:  choice[S, P]{do, slices.Clone(domain)},
	}
}

// Fair gives the action weak fairness.
func (a Action[S]) Fair() Action[S] {
	a.Fairness = Weak
	return a
}

// StronglyFair gives the action strong fairness.
func (a Action[S]) StronglyFair() Action[S] {
	a.Fairness = Strong
	return a
}

// Unrecorded marks a fault that an implementation cannot observe, and so never records. The spec
// must accept a run from which such steps are left out.
func (a Action[S]) Unrecorded() Action[S] {
	a.Environment = true
	return a
}

// Actions lists actions.
func Actions[S any](actions ...Action[S]) []Action[S] { return actions }

// By lists the actions of one role. Join the roles with [slices.Concat].
func By[S any](role string, actions ...Action[S]) []Action[S] {
	actions = slices.Clone(actions)
	for i := range actions {
		actions[i].Role = role
	}
	return actions
}

// Range returns the first n values of an integer type, as a domain for [ForEach].
func Range[N ~uint8 | ~uint16 | ~uint32 | ~int](n int) []N {
	values := make([]N, n)
	for i := range values {
		values[i] = N(i)
		if int(values[i]) != i {
			panic(Overflow(fmt.Sprintf("%T cannot hold %d", values[i], i)))
		}
	}
	return values
}

// ID is implemented by an integer type that stands for the names of parties. A history calls a
// party by a string; each new string takes the next value, up to Slots of them in one instance.
type ID interface {
	Slots() int
}

// body is the part of an action that knows the type of its parameter.
type body[S any] interface {
	compile(about About, rules []Rule[S]) (Move[S], error)
}

// choice is the body of an action with a fixed domain.
type choice[S, P any] struct {
	do     func(*S, *Step, P)
	domain []P
}

func (c choice[S, P]) compile(about About, rules []Rule[S]) (Move[S], error) {
	do, err := checked(about.Name, c.do, rules)
	domain := c.domain
	return Move[S]{
		About:    about,
		Expand:   func(from *S, out *Successors[S]) { tryEach(from, out, do, domain) },
		Describe: func(_ *S, index int) Description { return describe(about, domain[index]) },
		Identity: func(_ *S, index int) uint64 { return uint64(index) },
		take:     func(s *S, t *Step, param reflect.Value) { do(s, t, *param.Addr().Interface().(*P)) },
	}, err
}

// checked returns do as engines run it: followed by the After rules on the action and, if the state
// is not flat, on a clone.
func checked[S, P any](action string, do func(*S, *Step, P), rules []Rule[S]) (func(*S, *Step, P), error) {
	if _, keyed := any(new(S)).(Keyed[S]); keyed {
		inner := do
		do = func(s *S, t *Step, param P) {
			if t.sent == nil {
				*s = any(s).(Keyed[S]).Clone()
			}
			inner(s, t, param)
		}
	}
	for _, rule := range rules {
		if rule.Kind != AfterRule || rule.Action != action {
			continue
		}
		holds, ok := rule.Funcs[0].Interface().(func(*S, P) bool)
		if !ok {
			return nil, fmt.Errorf("the rule %q must take a %v, as %s does", rule.Name, reflect.TypeFor[P](), action)
		}
		inner := do
		do = func(s *S, t *Step, param P) {
			inner(s, t, param)
			if !t.refused && !holds(s, param) {
				t.breaches = append(t.breaches, Breach{Successor: t.successor, Rule: rule.Name})
			}
		}
	}
	return do, nil
}
