package world

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/judge"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// Spec is a spec of any type of state, with the instances that a world has. Make one with [Against].
type Spec struct {
	name      string
	instances []string
	start     func() (referee, error)
	only      []string // if not nil, all that must be reached
}

// Against names the instances of a spec that the parties record steps of. Its bounds do not matter.
func Against[S any](spec model.Spec[S], instances ...string) Spec {
	return Spec{name: spec.Name, instances: instances, start: func() (referee, error) { return newRuns(spec) }}
}

// Reaching names the only actions and sometimes rules that the parties must reach. It is for a
// world that joins several protocols, each of which is covered by a world of its own.
func (s Spec) Reaching(first string, more ...string) Spec {
	s.only = append([]string{first}, more...)
	return s
}

// referee follows the instances of one spec. It knows their states by number, the initial one being 0.
type referee interface {
	// follow applies a script to a state.
	follow(state uint32, s script) ruling
	standing(state uint32) standing
	fields(state uint32) []model.Field
	liveness() []string
	unreached(only []string) []string
	coverage() []checker.ActionCoverage
}

// script is what one step of a party recorded about one instance.
type script struct {
	instance int
	number   uint32 // equal for equal steps
	steps    []histories.Step
}

type ruling struct {
	next      uint32
	rejection *judge.Rejection
}

// standing has a bit for each liveness rule whose premise or goal a state meets.
type standing struct {
	premises, goals uint32
	done            bool
}

type runs[S any] struct {
	states pool[runState[S]]

	mu    sync.Mutex
	judge *judge.Judge[S]
	key   []byte
	taken map[string]int64   // for each action, the rulings that took it
	met   map[string]bool    // sometimes rules
	ruled map[[2]uint32]bool // states and scripts, which two goroutines may both ask about
}

type runState[S any] struct {
	*judge.Instance[S]
	standing
	rulings memo[ruling]
}

func newRuns[S any](spec model.Spec[S]) (*runs[S], error) {
	j, err := judge.New(spec)
	if err != nil {
		return nil, err
	}
	r := &runs[S]{judge: j, taken: map[string]int64{}, ruled: map[[2]uint32]bool{}, met: map[string]bool{}}
	r.number(j.Start())
	return r, nil
}

func (r *runs[S]) follow(state uint32, s script) ruling {
	return r.states.at(state).rulings.get(s.number, func() ruling { return r.rule(state, s) })
}

func (r *runs[S]) rule(state uint32, s script) ruling {
	r.mu.Lock()
	defer r.mu.Unlock()
	from, again := r.states.at(state).Instance, r.ruled[[2]uint32{state, s.number}]
	r.ruled[[2]uint32{state, s.number}] = true
	instance := r.judge.Clone(from)
	for _, step := range s.steps {
		rejection := r.judge.Step(instance, step)
		if rejection != nil && rejection.Verdict != checker.Violation {
			panic(rejection.Reason)
		}
		if rejection != nil {
			if !rejection.Taken {
				instance.State = r.judge.Before
			}
			return ruling{r.number(instance), rejection}
		}
		if !again {
			r.taken[step.Action]++
		}
		r.meet(&instance.State)
	}
	if maps.Equal(instance.Sent, from.Sent) {
		instance.Sent = from.Sent // most steps send nothing new, and the map is most of the memory
	}
	return ruling{next: r.number(instance)}
}

func (r *runs[S]) meet(after *S) {
	for _, rule := range r.judge.Machine.Rules {
		if r.judge.Meets(rule, after) || rule.Kind == model.SometimesRule && rule.Holds(&r.judge.Before) {
			r.met[rule.Name] = true
		}
	}
}

func (r *runs[S]) number(instance *judge.Instance[S]) uint32 {
	r.key = r.judge.AppendKey(instance.Names.AppendKey(r.key[:0]), instance)
	return r.states.number(r.key, func() *runState[S] {
		state, machine := &runState[S]{Instance: instance}, r.judge.Machine
		state.done = machine.Done != nil && machine.Done(&instance.State)
		for i, rule := range r.leadsTo() {
			if rule.Holds(&instance.State) {
				state.premises |= 1 << i
			}
			if rule.Then(&instance.State) {
				state.goals |= 1 << i
			}
		}
		return state
	})
}

func (r *runs[S]) leadsTo() []model.Rule[S] {
	return slices.DeleteFunc(slices.Clone(r.judge.Machine.Rules), func(rule model.Rule[S]) bool { return rule.Kind != model.LeadsToRule })
}

func (r *runs[S]) standing(state uint32) standing { return r.states.at(state).standing }

func (r *runs[S]) fields(state uint32) []model.Field {
	return r.judge.Machine.Fields(&r.states.at(state).State)
}

func (r *runs[S]) liveness() (names []string) {
	for _, rule := range r.leadsTo() {
		names = append(names, rule.Name)
	}
	return names
}

// coverage counts the different states of the spec in which the parties took each action.
func (r *runs[S]) coverage() (actions []checker.ActionCoverage) {
	for _, move := range r.judge.Machine.Moves {
		if !move.Environment {
			actions = append(actions, checker.ActionCoverage{Action: move.Name, Role: move.Role, Taken: r.taken[move.Name]})
		}
	}
	return actions
}

func (r *runs[S]) unreached(only []string) (missed []string) {
	required := only
	if only == nil {
		required = r.judge.Actions()
		for _, rule := range r.judge.Machine.Rules {
			if rule.Kind == model.SometimesRule || rule.Kind == model.SomeStepRule {
				required = append(required, rule.Name)
			}
		}
	}
	for _, name := range required {
		switch {
		case r.taken[name] > 0 || r.met[name]:
		case slices.Contains(r.judge.Actions(), name):
			missed = append(missed, "the action "+name)
		default:
			missed = append(missed, fmt.Sprintf("the situation %q", name))
		}
	}
	return missed
}
