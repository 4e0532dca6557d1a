package conform

import (
	"slices"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// Coverage counts the runs that reached each goal of some specs. A goal is an action that code
// records, as "takeover: Fence", or a sometimes rule, as "takeover: an abort comes too late".
type Coverage map[string]int

// Add adds the counts of other runs.
func (c Coverage) Add(other Coverage) {
	for goal, runs := range other {
		c[goal] += runs
	}
}

// Unreached returns the goals that no run reached, in order.
func (c Coverage) Unreached() (goals []string) {
	for goal, runs := range c {
		if runs == 0 {
			goals = append(goals, goal)
		}
	}
	slices.Sort(goals)
	return goals
}

// Cover has the checker count its run in a coverage, which gains every goal of its specs. Call it
// before the first step.
func (c *Checker) Cover(coverage Coverage) {
	for _, f := range c.followers {
		f.cover(coverage)
	}
}

// goals are those of one spec that a run has yet to reach.
type goals[S any] struct {
	coverage Coverage
	actions  map[string]bool
	rules    []model.Rule[S]
}

func (all *instances[S]) cover(coverage Coverage) {
	all.goals = &goals[S]{coverage: coverage, actions: map[string]bool{}}
	for _, action := range all.judge.Actions() {
		all.goals.actions[action] = true
		all.count(action, 0)
	}
	for _, rule := range all.judge.Machine.Rules {
		if rule.Kind == model.SometimesRule || rule.Kind == model.SomeStepRule {
			all.goals.rules = append(all.goals.rules, rule)
			all.count(rule.Name, 0)
		}
	}
}

// reach notes the goals that an accepted step has reached.
func (all *instances[S]) reach(step histories.Step, after *S) {
	g, j := all.goals, all.judge
	if g.actions[step.Action] {
		delete(g.actions, step.Action)
		all.count(step.Action, 1)
	}
	if !j.Changed {
		return
	}
	g.rules = slices.DeleteFunc(g.rules, func(rule model.Rule[S]) bool {
		met := j.Meets(rule, after)
		if met {
			all.count(rule.Name, 1)
		}
		return met
	})
}

func (all *instances[S]) count(goal string, runs int) {
	all.goals.coverage[all.judge.Machine.Name+": "+goal] += runs
}
