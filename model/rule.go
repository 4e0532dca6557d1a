package model

import "reflect"

// Rule is a promise that a spec makes. Its name says what users may rely on.
type Rule[S any] struct {
	Name string
	Kind RuleKind
	// Holds is the condition of Always and Sometimes, the premise of LeadsTo, and what Refines asks of
	// the initial state.
	Holds func(*S) bool
	// Then is what must follow the premise of LeadsTo.
	Then func(*S) bool
	// Across is the condition of EveryStep, SomeStep and Refines.
	Across func(before, after *S) bool
	// Action is the action that an After rule follows.
	Action string
	// Funcs are the author's functions.
	Funcs []reflect.Value

	err error // why the rule cannot be checked
}

// RuleKind says which constructor made a rule.
type RuleKind uint8

// The kinds of rule.
const (
	AlwaysRule RuleKind = iota
	EveryStepRule
	AfterRule
	RefinesRule
	LeadsToRule
	SometimesRule
	SomeStepRule
)

func (k RuleKind) String() string {
	return [...]string{"always", "every step", "after", "refines", "leads to", "sometimes", "some step"}[k]
}

// Rules lists rules.
func Rules[S any](rules ...Rule[S]) []Rule[S] { return rules }

// Always requires a condition of every reachable state.
func Always[S any](name string, holds func(*S) bool) Rule[S] {
	return Rule[S]{Name: name, Kind: AlwaysRule, Holds: holds, Funcs: []reflect.Value{reflect.ValueOf(holds)}}
}

// EveryStep requires a condition of every step that changes the state.
func EveryStep[S any](name string, holds func(before, after *S) bool) Rule[S] {
	return Rule[S]{Name: name, Kind: EveryStepRule, Across: holds, Funcs: []reflect.Value{reflect.ValueOf(holds)}}
}

// After requires a condition each time that one action has been taken, even if it changed nothing.
// It suits answers to clients, which need not be kept in the state. P is the type of the action's
// parameter, or struct{} if it has none.
func After[S, P any](name, action string, holds func(*S, P) bool) Rule[S] {
	return Rule[S]{Name: name, Kind: AfterRule, Action: action, Funcs: []reflect.Value{reflect.ValueOf(holds)}}
}

// LeadsTo requires that in every fair run, each state that meets the premise meets the goal too, or
// is followed by one that does.
func LeadsTo[S any](name string, premise, goal func(*S) bool) Rule[S] {
	funcs := []reflect.Value{reflect.ValueOf(premise), reflect.ValueOf(goal)}
	return Rule[S]{Name: name, Kind: LeadsToRule, Holds: premise, Then: goal, Funcs: funcs}
}

// Sometimes requires that some reachable state meets a condition. It guards against a pass that
// never came near the situation that matters.
func Sometimes[S any](name string, holds func(*S) bool) Rule[S] {
	rule := Always(name, holds)
	rule.Kind = SometimesRule
	return rule
}

// SomeStep is Sometimes for a step that changes the state.
func SomeStep[S any](name string, holds func(before, after *S) bool) Rule[S] {
	rule := EveryStep(name, holds)
	rule.Kind = SomeStepRule
	return rule
}
