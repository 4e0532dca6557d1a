// Package explore visits every state of a spec, breadth first and in parallel, and checks its rules.
//
// A broken safety rule or a deadlock is shown by a shortest counterexample, and a broken liveness
// rule by a run that ends in a loop. Counts and counterexamples are the same for any number of workers.
//
// States are told apart by 64-bit fingerprints. Each result gives the chance that two shared one.
// [Options] can ask for whole states to be compared, or for random walks instead of a search.
package explore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/limits"
	"github.com/handoff-protocols/handoff/model"
)

// Deadlock is the rule that a state breaks if no step changes it and the spec is not done there,
// unless a leads-to rule waits for its goal in that state.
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
	// NoSymmetry tells apart states that differ only in interchangeable identifiers.
	NoSymmetry bool
	// Exact keeps and compares whole states, so that no collision is possible.
	Exact bool
	// Coverage counts how often each action is taken, and how often each guard refuses it.
	Coverage bool
	// SpillAfter is how many bytes the states still to be expanded and the links for traces may take.
	// The rest go to temporary files. Zero means an eighth of the memory limit.
	SpillAfter uint64

	// Walks, if set, is the number of random walks to take instead of searching, each from Seed and
	// of WalkSteps at most. If they break no rule, the verdict is unknown.
	Walks, WalkSteps int
	Seed             uint64
	// Follow, if not nil, is a trace without its first line. Only that run is judged.
	Follow []checker.Step

	// Progress, if set, is called now and then, by one goroutine at a time.
	Progress func(Progress)
}

// Progress says how far an exploration has come.
type Progress struct {
	States int64
	Depth  int
	Walks  int64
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
	if err := options.check(); err != nil {
		return checker.Result{Subject: machine.Name, Verdict: checker.Error, Reason: err.Error()}
	}
	if options.Workers == 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	start := time.Now()
	watch := limits.Start(ctx, options.Limits)
	defer watch.Stop()

	s := newSearch(machine, watch, options)
	defer s.close()
	result := s.judge()
	result.Subject, result.Seconds = machine.Name, time.Since(start).Seconds()
	return result
}

func (o *Options) check() error {
	switch {
	case o.Workers < 0 || o.Workers > maxWorkers:
		return fmt.Errorf("the number of workers must be from 1 to %d, not %d", maxWorkers, o.Workers)
	case o.Walks < 0 || o.WalkSteps < 0:
		return errors.New("the number of walks and their length cannot be negative")
	default:
		return nil
	}
}

func (s *search[S]) judge() checker.Result {
	if len(s.rules.leadsTo) > maxLivenessRules {
		return checker.Result{Verdict: checker.Error, Reason: fmt.Sprintf("a spec may have %d leads-to rules at most", maxLivenessRules)}
	}
	switch result, bad := s.judgeInit(); {
	case bad:
		return result
	case s.options.Follow != nil:
		result = s.follow(s.options.Follow)
		result.Events = int64(len(result.Trace) - 1)
		return result
	case s.options.Walks > 0:
		return s.sample()
	default:
		s.run()
		return s.withCounts(s.judgeSearch())
	}
}

// judgeSearch looks at safety, then liveness, then whether the search had substance.
func (s *search[S]) judgeSearch() checker.Result {
	if seen := s.sighting.Load(); seen != nil {
		return s.explain(seen)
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
	return Coverage(checker.Result{Verdict: checker.OK, Coverage: s.tally()}, s.unreached(), s.options)
}

func (s *search[S]) explain(seen *sighting) checker.Result {
	if seen.finding == "" {
		if result, found := s.counterexample(); found {
			return result
		}
	}
	if s.watch.Err() != nil {
		return checker.Result{Verdict: checker.Unknown, Reason: "a rule is broken, but the way there could not be worked out: " + s.watch.Why()}
	}
	return s.retrace(seen)
}

// withCounts counts only whole levels, so that a search that stops early counts the same every time.
func (s *search[S]) withCounts(result checker.Result) checker.Result {
	result.States, result.Depth, result.Transitions = int64(s.tree.settled()), s.tree.depth(), s.transitions
	if result.Exact = s.options.Exact; !result.Exact {
		states := float64(result.States)
		result.Collision = states * (states - 1) / (1 << 65)
	}
	switch {
	case s.reduced:
		names := s.workers[0].renamer
		result.Symmetry, result.Collision = names.String(), result.Collision*float64(names.HashesCompared())
	case s.machine.Symmetric() && !s.options.NoSymmetry:
		result.Notes = append(result.Notes, "symmetry is left off, since it would be unsound for liveness rules")
	}
	return result
}
