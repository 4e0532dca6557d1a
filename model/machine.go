package model

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Machine is a spec in the form that engines run.
type Machine[S any] struct {
	Name  string
	Init  S
	Moves []Move[S]
	Rules []Rule[S]
	Done  func(*S) bool
	// Fields lists a state for people.
	Fields func(*S) []Field

	keyed   bool
	size    int   // of a flat state, without the padding at its end
	padding []int // before that
	atlas   *atlas
}

// Move is an action of a machine. Each way to take it from a state has an index.
type Move[S any] struct {
	About
	// Expand adds the state after each enabled way to take the move.
	Expand func(from *S, out *Successors[S])
	// Describe tells of one way, for a trace.
	Describe func(from *S, index int) Description
	// Identity is equal for two ways that fairness treats as one. An unfair move needs none.
	Identity func(from *S, index int) uint64
	// Optional says that a check may pass without ever taking the move.
	Optional bool

	take func(s *S, t *Step, param reflect.Value)
	loss *loss[S]
}

// Description is a step, written for people.
type Description struct {
	Actor  string
	Action string // with its parameter
	Notes  []string
	// Receives and Sends are its messages. A spec's sends are left out, since its state shows them.
	Receives, Sends []Envelope
}

// Envelope is a message, written for people. Those of a spec name no sender or addressee.
type Envelope struct{ Text, From, To string }

// NewMachine returns a machine with an initial state and nothing else. It refuses a type of state
// that cannot be fingerprinted.
func NewMachine[S any](name string, init S) (*Machine[S], error) {
	m := &Machine[S]{Name: name, Init: init, Fields: Fields[S]}
	if _, m.keyed = any(&init).(Keyed[S]); m.keyed {
		return m, nil
	}
	used, err := significant(reflect.TypeFor[S]())
	for m.size = len(used); m.size > 0 && !used[m.size-1]; {
		m.size--
	}
	m.padding = offsets(used[:m.size], false)
	return m, err
}

// Compile checks that a spec is well formed and returns its machine.
func (spec Spec[S]) Compile() (*Machine[S], error) {
	m, err := NewMachine(spec.Name, spec.Init)
	if err = errors.Join(err, spec.checkNames()); err != nil {
		return nil, err
	}
	m.Rules, m.Done = spec.Rules, spec.Done
	for _, action := range spec.Actions {
		move, err := action.body.compile(action.About, spec.Rules)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", action.Name, err)
		}
		m.Moves = append(m.Moves, waive(move, action.waived))
	}
	m.addLosses()
	if len(spec.Symmetries) > 0 && m.keyed {
		return nil, errors.New("only a flat state can have symmetries")
	} else if len(spec.Symmetries) > 0 {
		m.atlas, err = newAtlas(reflect.TypeFor[S](), spec.Symmetries)
	}
	return m, err
}

func (spec Spec[S]) checkNames() error {
	actions := map[string]bool{}
	for _, action := range spec.Actions {
		if action.body == nil {
			return errors.New("an action must be made by Do, ForEach or Receive")
		}
		if actions[action.Name] {
			return fmt.Errorf("two actions are named %s", action.Name)
		}
		actions[action.Name] = true
	}
	for _, rule := range spec.Rules {
		if rule.Name == "" {
			return errors.New("a rule has no name")
		}
		if rule.err != nil {
			return fmt.Errorf("the rule %q: %w", rule.Name, rule.err)
		}
		if rule.Kind == AfterRule && !actions[rule.Action] {
			return fmt.Errorf("the rule %q follows %s, which is not an action", rule.Name, rule.Action)
		}
	}
	return nil
}

func (m *Machine[S]) addLosses() {
	added := map[reflect.Type]bool{}
	for _, move := range m.Moves {
		if move.loss != nil && !added[move.loss.message] {
			added[move.loss.message] = true
			m.Moves = append(m.Moves, move.loss.move())
		}
	}
}

// waive returns a move that ignores some guards, and notes each time that it does.
func waive[S any](strict Move[S], guards map[string]bool) Move[S] {
	if len(guards) == 0 {
		return strict
	}
	expand := func(from *S, out *Successors[S], waived map[string]bool) {
		out.step.waived = waived
		strict.Expand(from, out)
		out.step.waived = nil
	}
	move := strict
	move.Expand = func(from *S, out *Successors[S]) { expand(from, out, guards) }
	move.take = func(s *S, t *Step, param reflect.Value) {
		t.waived = guards
		strict.take(s, t, param)
	}
	move.Describe = func(from *S, index int) Description {
		step := strict.Describe(from, index)
		for _, guard := range slices.Sorted(maps.Keys(guards)) {
			others, out := maps.Clone(guards), new(Successors[S])
			delete(others, guard)
			expand(from, out, others)
			if !slices.Contains(out.Ways(), Way{Index: uint32(index)}) {
				step.Notes = append(step.Notes, fmt.Sprintf("goes ahead without the guard %q", guard))
			}
		}
		return step
	}
	return move
}

// Flat reports whether a state is nothing but its bytes.
func (m *Machine[S]) Flat() bool { return !m.keyed }

// Clone returns a copy of a state that actions may change.
func (m *Machine[S]) Clone(s *S) S {
	if m.keyed {
		return any(s).(Keyed[S]).Clone()
	}
	return *s
}

// Key returns bytes that are equal only for equal states. They last until s changes or scratch is
// used again. Key clears the padding in s, so no other goroutine may be reading s.
func (m *Machine[S]) Key(s *S, scratch *[]byte) []byte {
	if m.keyed {
		*scratch = any(s).(Keyed[S]).AppendKey((*scratch)[:0])
		return *scratch
	}
	key := bytesOf(s)[:m.size]
	for _, i := range m.padding {
		key[i] = 0
	}
	return key
}

// Outcome is what came of a recorded step.
type Outcome struct {
	Refused bool
	Guard   string // the guard that refused
	Broken  string // the After rule that the step broke
}

// Take applies a recorded step to s and sent, which are of no further use if it is refused. The
// parameter is an addressable value of type Param. Moves that the network adds cannot be taken.
func (move *Move[S]) Take(s *S, sent Sent, param reflect.Value) Outcome {
	t := Step{sent: sent}
	move.take(s, &t, param)
	if len(t.breaches) > 0 {
		return Outcome{Broken: t.breaches[0].Rule}
	}
	return Outcome{Refused: t.refused, Guard: t.refusal}
}
