package conform

import (
	"fmt"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/diff"
	"github.com/handoff-protocols/handoff/checker/internal/judge"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// instances follows the instances of one spec.
//
// An instance that has ended cannot be forgotten, or a task could start twice unnoticed. But ended
// instances are mostly in one of a few states, so those that have gone quiet share theirs.
type instances[S any] struct {
	judge   *judge.Judge[S]
	live    map[string]*judge.Instance[S] // those with a step since the last sweep
	idle    map[string]*judge.Instance[S] // those with a step in the period before
	resting map[string]resting[S]
	shared  map[string]*shared[S] // by key
	givenUp map[string]bool
	goals   *goals[S] // nil unless they are counted
}

type resting[S any] struct {
	*shared[S]
	names judge.Names
}

type shared[S any] struct {
	instance *judge.Instance[S]
	key      string
	users    int
}

// sweepAt is the number of live instances at which the idle ones are put to rest.
const sweepAt = 1 << 14

func newInstances[S any](spec model.Spec[S]) (*instances[S], error) {
	j, err := judge.New(spec)
	return &instances[S]{
		judge: j, live: map[string]*judge.Instance[S]{}, resting: map[string]resting[S]{},
		shared: map[string]*shared[S]{}, givenUp: map[string]bool{},
	}, err
}

func (all *instances[S]) follow(step histories.Step) *checker.Result {
	if all.givenUp[step.Instance] {
		return nil
	}
	instance := all.live[step.Instance]
	if instance == nil {
		instance = all.wake(strings.Clone(step.Instance))
	}
	rejection := all.judge.Step(instance, step)
	if rejection == nil {
		if all.goals != nil {
			all.reach(step, &instance.State)
		}
		return nil
	}
	all.givenUp[strings.Clone(step.Instance)] = true
	return all.explain(rejection, instance, step)
}

func (all *instances[S]) role(action string) string {
	for _, move := range all.judge.Machine.Moves {
		if move.Name == action {
			return move.Role
		}
	}
	return ""
}

func (all *instances[S]) explain(rejection *judge.Rejection, instance *judge.Instance[S], step histories.Step) *checker.Result {
	result := &checker.Result{
		Verdict: rejection.Verdict,
		Rule:    rejection.Rule,
		Reason:  fmt.Sprintf("%s %q: %s", step.Spec, step.Instance, rejection.Reason),
	}
	if rejection.Verdict != checker.Violation {
		return result
	}
	before := all.judge.Machine.Fields(&all.judge.Before)
	for _, field := range diff.Initial(before) {
		result.State = append(result.State, checker.Field{Name: field.Field, Value: field.To})
	}
	result.Notes, result.Trace = instance.Names.Legend(), make([]checker.Step, 1)
	if rejection.Taken {
		result.Trace[0].Changes = diff.Changes(before, all.judge.Machine.Fields(&instance.State))
	}
	return result
}

// wake makes an instance live, starting it if it is new.
func (all *instances[S]) wake(name string) *judge.Instance[S] {
	instance := all.idle[name]
	delete(all.idle, name)
	if rest, found := all.resting[name]; found {
		instance = all.judge.Clone(rest.instance)
		instance.Names = rest.names
		delete(all.resting, name)
		if rest.users--; rest.users == 0 {
			delete(all.shared, rest.key)
		}
	} else if instance == nil {
		instance = all.judge.Start()
	}
	if len(all.live) == sweepAt {
		all.sweep()
	}
	all.live[name] = instance
	return instance
}

func (all *instances[S]) sweep() {
	var key []byte
	for name, instance := range all.idle {
		key = all.judge.AppendKey(key[:0], instance)
		state := all.shared[string(key)]
		if state == nil {
			state = &shared[S]{instance: instance, key: string(key)}
			all.shared[state.key] = state
		}
		state.users++
		all.resting[name] = resting[S]{state, instance.Names}
	}
	all.idle, all.live = all.live, map[string]*judge.Instance[S]{}
}
