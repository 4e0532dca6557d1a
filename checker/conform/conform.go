// Package conform checks that the steps an implementation recorded are steps that its spec allows.
//
// A recorded step names an action of the spec and gives its parameter, so no adapter is needed.
// Each instance (a shard, a task, a client, a node) runs its own copy of the spec's state. Every
// guard must hold, every message received must have been sent, and the always, every-step and after
// rules must be kept. Budgets do not apply. Liveness cannot be judged on a finite run.
//
// The check streams: its time is linear in the number of steps, and its memory is bounded by the
// live instances. Those that have gone quiet wait in a temporary file.
package conform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// Spec is a spec of any type of state. Make one with [To].
type Spec struct {
	name  string
	start func() (follower, error)
}

// To prepares a spec for judging the steps that carry its name. Its bounds do not matter.
func To[S any](spec model.Spec[S]) Spec {
	return Spec{spec.Name, func() (follower, error) { return newInstances(spec) }}
}

// follower follows all the instances of one spec.
type follower interface {
	// follow returns nil if the step is accepted, or if its instance has been given up.
	follow(step histories.Step) *checker.Result
	// role returns the role that takes an action.
	role(action string) string
	cover(Coverage)
	close()
}

// Checker judges one run. It is not safe for concurrent use.
type Checker struct {
	followers map[string]follower
	recent    recent
	start     time.Time
	events    int64
	result    checker.Result
}

// New returns a checker for a run in which these specs may appear. Close it after the last step.
func New(specs ...Spec) *Checker {
	c := &Checker{followers: map[string]follower{}, start: time.Now(), result: checker.Result{Verdict: checker.OK}}
	for _, spec := range specs {
		f, err := spec.start()
		if err != nil {
			c.result = checker.Result{Verdict: checker.Error, Reason: fmt.Sprintf("%s: %v", spec.name, err)}
			continue
		}
		c.followers[spec.name] = f
	}
	return c
}

// Step judges the next step of the run. It returns false once further steps cannot change the
// verdict. It does not keep step.Args.
func (c *Checker) Step(at histories.Position, step histories.Step) bool {
	if c.decided() {
		return false
	}
	c.events++
	c.recent.add(at, step)
	if result := c.follow(step); result != nil && (c.result.Verdict == checker.OK || result.Verdict != checker.Unknown) {
		c.result = *result
		c.result.Reason = fmt.Sprintf("%v: %s", at, result.Reason)
		if result.Verdict == checker.Violation {
			c.result.Trace = c.recent.leadingTo(step, result.Trace[0].Changes, c.followers[step.Spec].role)
		}
	}
	return !c.decided()
}

func (c *Checker) follow(step histories.Step) *checker.Result {
	if f, known := c.followers[step.Spec]; known {
		return f.follow(step)
	}
	reason := fmt.Sprintf("there is no spec %q to judge this step", step.Spec)
	if len(c.followers) > 0 {
		reason += "; the specs are " + strings.Join(slices.Sorted(maps.Keys(c.followers)), ", ")
	}
	return &checker.Result{Verdict: checker.Unknown, Reason: reason}
}

func (c *Checker) decided() bool {
	return c.result.Verdict == checker.Violation || c.result.Verdict == checker.Error
}

// Result returns the verdict on the steps so far. With none, it is unknown.
func (c *Checker) Result() checker.Result {
	result := c.result
	if c.events == 0 && result.Verdict == checker.OK {
		result = checker.Result{Verdict: checker.Unknown, Reason: "there are no protocol events to check"}
	}
	result.Events, result.Seconds = c.events, time.Since(c.start).Seconds()
	return result
}

// Close frees the temporary files of a long run. Result may still be called.
func (c *Checker) Close() {
	for _, f := range c.followers {
		f.close()
	}
}
