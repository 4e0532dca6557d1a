// Package judge decides whether a spec allows one recorded step. It serves both the check of
// histories and the exploration of cores.
package judge

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// Judge applies recorded steps to instances of one spec. It is not safe for concurrent use.
type Judge[S any] struct {
	Machine *model.Machine[S]
	// Before is the state that the latest step started from, and Changed whether it led to another.
	Before  S
	Changed bool

	actions map[string]*action[S]
	keys    [2][]byte
}

type action[S any] struct {
	move  *model.Move[S]
	param *decoder
}

// Instance is one run of a spec: one shard, task, client or node.
type Instance[S any] struct {
	State S
	Sent  model.Sent
	Names Names
	// Rejected is set by a caller that keeps an instance after a rejection. The rest then means nothing.
	Rejected bool
}

// Rejection says why a step was not accepted.
type Rejection struct {
	Verdict checker.Verdict
	Rule    string // for a violation: the guard that refused, or the rule that was broken
	Reason  string
	Taken   bool // the step was taken, and broke a rule
}

// New returns a judge for a spec.
func New[S any](spec model.Spec[S]) (*Judge[S], error) {
	machine, err := spec.Compile()
	if err != nil {
		return nil, err
	}
	j := &Judge[S]{Machine: machine, actions: map[string]*action[S]{}}
	for i := range machine.Moves {
		if move := &machine.Moves[i]; !move.Environment {
			j.actions[move.Name] = &action[S]{move, newDecoder(move.Param)}
		}
	}
	return j, nil
}

// Actions returns the names of the actions that an implementation records, in the spec's order.
func (j *Judge[S]) Actions() []string {
	var names []string
	for _, move := range j.Machine.Moves {
		if !move.Environment {
			names = append(names, move.Name)
		}
	}
	return names
}

// Start returns an instance in the initial state.
func (j *Judge[S]) Start() *Instance[S] {
	return &Instance[S]{State: j.Machine.Clone(&j.Machine.Init), Sent: model.Sent{}}
}

// Clone returns a copy of an instance.
func (j *Judge[S]) Clone(in *Instance[S]) *Instance[S] {
	return &Instance[S]{j.Machine.Clone(&in.State), maps.Clone(in.Sent), slices.Clip(in.Names), in.Rejected}
}

// AppendKey appends bytes that are equal only for instances that differ in nothing but their names.
func (j *Judge[S]) AppendKey(key []byte, in *Instance[S]) []byte {
	state := j.Machine.Clone(&in.State)
	key = appendFramed(key, j.Machine.Key(&state, &j.keys[0]))
	key = binary.AppendUvarint(key, uint64(len(in.Sent)))
	for _, message := range slices.Sorted(maps.Keys(in.Sent)) {
		key = binary.AppendUvarint(appendFramed(key, message), in.Sent[message])
	}
	return key
}

func appendFramed[T string | []byte](key []byte, part T) []byte {
	return append(binary.AppendUvarint(key, uint64(len(part))), part...)
}

// Step applies a step to an instance. After a rejection the instance is of no further use.
func (j *Judge[S]) Step(in *Instance[S], step histories.Step) (rejection *Rejection) {
	j.Before = j.Machine.Clone(&in.State)
	action, known := j.actions[step.Action]
	if !known {
		return reject(checker.Error, "%s has no action %q; it has %s", j.Machine.Name, step.Action, strings.Join(j.Actions(), ", "))
	}
	if err := action.param.decode(step.Args, &in.Names); errors.Is(err, errTooLarge) {
		return reject(checker.Unknown, "%v: %v", step, err)
	} else if err != nil {
		return reject(checker.Error, "%v: %v", step, err)
	}
	defer func() {
		if cause := recover(); cause != nil {
			rejection = reject(checker.Error, "the spec failed on %v: %v", step, cause)
		}
	}()
	outcome := action.move.Take(&in.State, in.Sent, action.param.value)
	if outcome.Refused {
		return &Rejection{checker.Violation, outcome.Guard, fmt.Sprintf("the spec allows %v only if %s", step, outcome.Guard), false}
	}
	if rule := cmp.Or(outcome.Broken, j.brokenRule(&in.State)); rule != "" {
		return &Rejection{checker.Violation, rule, fmt.Sprintf("%v breaks this rule of the spec", step), true}
	}
	return nil
}

func (j *Judge[S]) brokenRule(after *S) string {
	j.Changed = !bytes.Equal(j.Machine.Key(&j.Before, &j.keys[0]), j.Machine.Key(after, &j.keys[1]))
	for i := range j.Machine.Rules {
		rule := &j.Machine.Rules[i]
		if rule.Kind == model.AlwaysRule && !rule.Holds(after) ||
			(rule.Kind == model.EveryStepRule || rule.Kind == model.RefinesRule) && j.Changed && !rule.Across(&j.Before, after) {
			return rule.Name
		}
	}
	return ""
}

// Meets reports whether the latest step, which led to a state, is the situation that a rule names.
func (j *Judge[S]) Meets(rule model.Rule[S], after *S) bool {
	return rule.Kind == model.SometimesRule && rule.Holds(after) ||
		rule.Kind == model.SomeStepRule && j.Changed && rule.Across(&j.Before, after)
}

func reject(verdict checker.Verdict, format string, args ...any) *Rejection {
	return &Rejection{Verdict: verdict, Reason: fmt.Sprintf(format, args...)}
}
