package model

import (
	"reflect"
	"sync"
)

// Within returns a spec as one part of a larger state, so that several specs can be composed: join
// the actions and the rules of the parts, and [Replace] the actions in which they meet.
//
// The part has been checked on its own. So its sometimes rules are left out, its actions need not
// all be taken, and their guards stay on its own page.
func Within[S, P any](spec Spec[P], part func(*S) *P) Spec[S] {
	whole := Spec[S]{Name: spec.Name, Done: on(part, spec.Done)}
	*part(&whole.Init) = spec.Init
	for _, action := range spec.Actions {
		action.From = spec.Name
		whole.Actions = append(whole.Actions, Action[S]{action.About, action.waived, partBody[S, P]{action.body, spec.Rules, part}})
	}
	for _, rule := range spec.Rules {
		if rule.Kind != SometimesRule && rule.Kind != SomeStepRule {
			whole.Rules = append(whole.Rules, partRule(rule, part))
		}
	}
	return whole
}

func on[S, P any](part func(*S) *P, holds func(*P) bool) func(*S) bool {
	if holds == nil {
		return nil
	}
	return func(s *S) bool { return holds(part(s)) }
}

func partRule[S, P any](rule Rule[P], part func(*S) *P) Rule[S] {
	whole := Rule[S]{Name: rule.Name, Kind: rule.Kind, Holds: on(part, rule.Holds), Then: on(part, rule.Then), Action: rule.Action, Funcs: rule.Funcs, err: rule.err}
	if rule.Across != nil {
		whole.Across = func(before, after *S) bool { return rule.Across(part(before), part(after)) }
	}
	return whole
}

// partBody is the body of an action that reads and changes only one part of the state.
type partBody[S, P any] struct {
	body  body[P]
	rules []Rule[P]
	part  func(*S) *P
}

func (b partBody[S, P]) compile(about About, _ []Rule[S]) (Move[S], error) {
	move, err := b.body.compile(about, b.rules)
	return b.lift(move), err
}

func (b partBody[S, P]) lift(inner Move[P]) Move[S] {
	scratch := &sync.Pool{New: func() any { return new(Successors[P]) }}
	move := Move[S]{About: inner.About, Optional: true}
	move.Expand = func(from *S, out *Successors[S]) {
		parts := scratch.Get().(*Successors[P])
		parts.Reset()
		parts.step.waived, parts.OnRefusal = out.step.waived, out.OnRefusal
		inner.Expand(b.part(from), parts)
		b.addAll(from, parts, out)
		scratch.Put(parts)
	}
	move.Describe = func(from *S, index int) Description { return inner.Describe(b.part(from), index) }
	if inner.Identity != nil {
		move.Identity = func(from *S, index int) uint64 { return inner.Identity(b.part(from), index) }
	}
	move.take = func(s *S, t *Step, param reflect.Value) { inner.take(b.part(s), t, param) }
	if inner.loss != nil {
		move.loss = &loss[S]{inner.loss.message, func() Move[S] { return b.lift(inner.loss.move()) }}
	}
	return move
}

// addAll adds a successor of the whole for each successor of the part.
func (b partBody[S, P]) addAll(from *S, parts *Successors[P], out *Successors[S]) {
	for _, breach := range parts.Breaches() {
		breach.Successor += out.Len()
		out.step.breaches = append(out.step.breaches, breach)
	}
	for i, way := range parts.Ways() {
		*b.part(out.draft(from)) = parts.states[i]
		out.settle(int(way.Index))
	}
}
