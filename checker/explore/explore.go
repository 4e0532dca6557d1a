// Package explore visits every state of a spec, breadth first and in parallel, and checks its rules.
//
// A broken safety rule or a deadlock is shown by a shortest counterexample, and a broken liveness
// rule by a run that ends in a loop. Counts and counterexamples are the same for any number of workers.
//
// States are told apart by 64-bit fingerprints. Each result gives the chance that two shared one.
package explore

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/limits"
	"github.com/handoff-protocols/handoff/model"
)

// Deadlock is the rule that a state breaks if no step changes it and the spec is not done there.
const Deadlock = "no deadlock"

const maxWorkers = 1024

// Options adjust an exploration. The zero value is the default.
type Options struct {
	checker.Limits
	// Workers is the number of goroutines that search. Zero means one for each processor.
	Workers int
	// AllowUnreached lets a check pass although an action was never taken or a situation that a
	// rule names was never met. Otherwise that makes the verdict unknown.
	AllowUnreached bool
	// Progress, if set, is called now and then, by one goroutine at a time.
	Progress func(Progress)
}

// Progress says how far an exploration has come.
type Progress struct {
	States int64
	Depth  int
}

// Spec explores a spec.
func Spec[S any](ctx context.Context, spec model.Spec[S], options Options) checker.Result {
	machine, err := spec.Compile()
	if err != nil {
		return checker.Result{Subject: spec.Name, Verdict: checker.Error, Reason: err.Error()}
	}
	return Machine(ctx, machine, options)
}

// Machine explores a compiled spec, or a machine that another engine has built.
func Machine[S any](ctx context.Context, machine *model.Machine[S], options Options) checker.Result {
	if options.Workers < 0 || options.Workers > maxWorkers {
		reason := fmt.Sprintf("the number of workers must be from 1 to %d, not %d", maxWorkers, options.Workers)
		return checker.Result{Subject: machine.Name, Verdict: checker.Error, Reason: reason}
	}
	if options.Workers == 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	start := time.Now()
	watch := limits.Start(ctx, options.Limits)
	defer watch.Stop()

	s := newSearch(machine, watch, options)
	result := s.judge()
	result.Subject, result.Seconds = machine.Name, time.Since(start).Seconds()
	s.addCounts(&result)
	return result
}

// judge checks safety, then liveness, then that the search had substance.
func (s *search[S]) judge() checker.Result {
	if len(s.rules.leadsTo) > maxLivenessRules {
		return checker.Result{Verdict: checker.Error, Reason: fmt.Sprintf("a spec may have %d leads-to rules at most", maxLivenessRules)}
	}
	if result, bad := s.judgeInit(); bad {
		return result
	}
	s.run()
	if s.troubled.Load() {
		return s.counterexample()
	}
	if result, bad := s.judgeLiveness(); bad {
		return result
	}
	if s.watch.Err() != nil {
		return checker.Result{Verdict: checker.Unknown, Reason: s.watch.Why()}
	}
	if len(s.machine.Rules) == 0 {
		return checker.Result{Verdict: checker.Unknown, Reason: "there is no deadlock, but the spec has no rules to check"}
	}
	return Coverage(checker.Result{Verdict: checker.OK}, s.unreached(), s.options)
}

// Coverage adds what an exploration never reached to its result, which then no longer passes
// unless the options allow it.
func Coverage(result checker.Result, unreached []string, options Options) checker.Result {
	result.Unreached = append(result.Unreached, unreached...)
	if len(result.Unreached) > 0 && !options.AllowUnreached {
		result.Verdict = checker.Unknown
		result.Reason = "no rule is broken, but these bounds never reach:\n  " + strings.Join(result.Unreached, "\n  ")
	}
	return result
}

func (s *search[S]) unreached() []string {
	var missed []string
	for i, move := range s.machine.Moves {
		if !move.Optional && !s.anyWorker(func(w *worker[S]) bool { return w.taken[i] > 0 }) {
			missed = append(missed, "the action "+move.Name)
		}
	}
	met := map[string]bool{} // by name, since a world has a copy of a rule for each instance
	for i, rule := range s.machine.Rules {
		met[rule.Name] = met[rule.Name] || s.anyWorker(func(w *worker[S]) bool { return w.met[i] })
	}
	for _, rule := range s.machine.Rules {
		switch {
		case met[rule.Name]:
		case rule.Kind == model.SometimesRule || rule.Kind == model.SomeStepRule:
			missed = append(missed, fmt.Sprintf("the situation %q", rule.Name))
		case rule.Kind == model.LeadsToRule:
			missed = append(missed, fmt.Sprintf("the premise of %q", rule.Name))
		}
	}
	return missed
}

// addCounts counts only whole levels, so that a search that stops early counts the same every time.
func (s *search[S]) addCounts(result *checker.Result) {
	result.States, result.Depth = int64(s.tree.settled()), s.tree.depth()
	result.Transitions = s.transitions
	states := float64(result.States)
	result.Collision = states * (states - 1) / (1 << 65)
}
