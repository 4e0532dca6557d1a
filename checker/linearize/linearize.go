// Package linearize judges whether what clients saw is linearizable, and says why if it is not.
//
// Porcupine is the search engine. It holds a set of all operations for every step of its search,
// so [Check] keeps what it sees small: it splits a history by key, tries orders that need no
// search, and otherwise searches one short window at a time. Every ok rests on a complete order
// that was replayed against the model.
package linearize

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/limits"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// Rule is the rule that a violation breaks.
const Rule = "linearizability"

// Operation is one call by one client.
type Operation[I any, O comparable] struct {
	Client  string // for explanations
	Key     string // operations on different keys are independent
	Input   I
	Output  O // ignored unless it completed
	Outcome Outcome

	// Call and Return are times on one clock. The interval is closed, so operations that touch are
	// concurrent. Return is ignored unless it completed.
	Call, Return int64
	// Revision is the store's own place for it in the order of its key, if it gave one.
	// It is a hint, and a wrong one changes no verdict.
	Revision uint64

	// At and EndLine say where its invocation and completion were recorded, if they were.
	At      histories.Position
	EndLine int
}

// Outcome is how an operation ended.
type Outcome uint8

// The outcomes.
const (
	Completed Outcome = iota
	InDoubt           // it may take effect at any time after its call, or never
	Failed            // it took no effect, so it only serves explanations
)

// Check judges the operations, which may be in any order, and stops at the first key that has a
// violation. The verdict is unknown if it reaches a limit, or if no operation completed.
func Check[S comparable, I any, O comparable](
	ctx context.Context, model sequential.Model[S, I, O], operations []Operation[I, O], within checker.Limits,
) checker.Result {
	start := time.Now()
	watch := limits.Start(ctx, within)
	defer watch.Stop()
	result := check(watch, &model, operations)
	result.Subject, result.Model, result.Seconds = Rule, model.Name, time.Since(start).Seconds()
	result.Operations = int64(len(operations))
	return result
}

func check[S comparable, I any, O comparable](watch *limits.Watch, model *sequential.Model[S, I, O], operations []Operation[I, O]) checker.Result {
	completed := false
	for i := range operations {
		op := &operations[i]
		if op.Outcome == Completed && op.Return < op.Call {
			return verdict(checker.Error, "operation %d (%v) returns at %d, before its call at %d", i, op.Input, op.Return, op.Call)
		}
		completed = completed || op.Outcome == Completed
	}
	if !completed {
		return verdict(checker.Unknown, "nothing to check: no operation ended ok")
	}
	keys := split(model, operations)
	result := checkKeys(watch, keys)
	result.Keys = int64(len(keys))
	return result
}

func verdict(v checker.Verdict, format string, args ...any) checker.Result {
	return checker.Result{Verdict: v, Reason: fmt.Sprintf(format, args...)}
}

// split groups operations by key, in the order in which the keys first appear.
func split[S comparable, I any, O comparable](model *sequential.Model[S, I, O], operations []Operation[I, O]) []*key[S, I, O] {
	var keys []*key[S, I, O]
	named := map[string]*key[S, I, O]{}
	for i := range operations {
		op := &operations[i]
		k := named[op.Key]
		if k == nil {
			k = &key[S, I, O]{name: op.Key, model: model}
			named[op.Key], keys = k, append(keys, k)
		}
		k.add(op)
	}
	return keys
}

// checkKeys works in rounds with ever more effort for each key, so that a hard key cannot use up
// the limits before an easy violation on another is found.
func checkKeys[S comparable, I any, O comparable](watch *limits.Watch, keys []*key[S, I, O]) checker.Result {
	open := slices.Clone(keys)
	for scale := int64(1); len(open) > 0; scale *= 8 {
		if bad := round(watch, open, scale); bad != nil {
			return bad.explain(watch)
		}
		open = slices.DeleteFunc(open, func(k *key[S, I, O]) bool { return k.outcome == legal })
		if len(open) > 0 && watch.Err() != nil {
			return verdict(checker.Unknown, "%s, %s", watch.Why(), unfinished(open[0].name, len(open)))
		}
	}
	opening := keys[0].timeline(keys[0].model.Initial, slices.Sorted(slices.Values(keys[0].order)))
	return checker.Result{Verdict: checker.OK, Timeline: opening}
}

func unfinished(first string, count int) string {
	switch {
	case count > 1:
		return fmt.Sprintf("with key %s and %d more undecided", clip(first), count-1)
	case first != "":
		return fmt.Sprintf("with key %s undecided", clip(first))
	}
	return "with the history's only key undecided"
}

// round tries each key once, and returns the first that is neither legal nor undecided.
func round[S comparable, I any, O comparable](ctx context.Context, keys []*key[S, I, O], scale int64) *key[S, I, O] {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var found atomic.Bool
	for _, k := range keys {
		if found.Load() || ctx.Err() != nil {
			break
		}
		steps := scale * (1<<20 + 256*int64(len(k.ops)))
		if len(keys) == 1 {
			steps = unlimited
		}
		workers.Go(func() error {
			if k.decide(&effort{ctx, steps}); k.outcome > undecided {
				found.Store(true)
			}
			return nil
		})
	}
	_ = workers.Wait() // no worker fails
	if i := slices.IndexFunc(keys, func(k *key[S, I, O]) bool { return k.outcome > undecided }); i >= 0 {
		return keys[i]
	}
	return nil
}
