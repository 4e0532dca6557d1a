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
// An instance that has ended cannot be forgotten, or a task could start twice unnoticed. So those
// that have gone quiet move to an archive on disk, and come back if they take another step.
type instances[S any] struct {
	judge    *judge.Judge[S]
	live     map[string]*judge.Instance[S] // those with a step since the last sweep
	idle     map[string]*judge.Instance[S] // those with a step in the period before
	archive  archive[S]
	room     int       // for live instances
	steps    int       // since the last sweep
	returned int       // from the archive, since the last sweep
	goals    *goals[S] // nil unless they are counted
}

// A sweep comes when the room is full, or after enough steps to fill it: an instance grows with its steps.
const (
	firstRoom        = 4096
	stepsPerInstance = 16
)

func newInstances[S any](spec model.Spec[S]) (follower, error) {
	j, err := judge.New(spec)
	if err != nil {
		return nil, err
	}
	return &instances[S]{judge: j, live: map[string]*judge.Instance[S]{}, archive: archive[S]{packer: j.Packer()}, room: firstRoom}, nil
}

func (all *instances[S]) follow(step histories.Step) *checker.Result {
	if all.steps++; len(all.live) >= all.room || all.steps > all.room*stepsPerInstance {
		all.sweep()
	}
	instance, err := all.wake(step.Instance)
	if err != nil {
		return &checker.Result{Verdict: checker.Unknown, Reason: fmt.Sprintf("%s %q cannot be read back from disk: %v", step.Spec, step.Instance, err)}
	}
	if instance.Rejected {
		return nil
	}
	if rejection := all.judge.Step(instance, step); rejection != nil {
		instance.Rejected = true
		return all.explain(rejection, instance, step)
	}
	if all.goals != nil {
		all.reach(step, &instance.State)
	}
	return nil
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
func (all *instances[S]) wake(name string) (instance *judge.Instance[S], err error) {
	if instance = all.live[name]; instance != nil {
		return instance, nil
	}
	if instance = all.idle[name]; instance != nil {
		delete(all.idle, name)
	} else if instance, err = all.archive.get(name); err != nil {
		return nil, err
	} else if instance != nil {
		all.returned++
	} else {
		instance = all.judge.Start()
	}
	all.live[strings.Clone(name)] = instance
	return instance, nil
}

// sweep archives the idle instances. It makes more room instead if most of the live ones had been
// archived too soon, or if the disk will not take them: then only the memory limit ends the check.
func (all *instances[S]) sweep() {
	if all.returned > all.room/2 || all.archive.put(all.idle) != nil {
		all.room *= 2
	} else {
		all.idle, all.live = all.live, map[string]*judge.Instance[S]{}
	}
	all.steps, all.returned = 0, 0
}

func (all *instances[S]) close() { all.archive.stored.Close() }
