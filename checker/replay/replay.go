// Package replay judges a recorded history: its client operations for linearizability, and its
// protocol steps for conformance to their specs.
package replay

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/internal/limits"
	"github.com/handoff-protocols/handoff/histories"
)

// Options say how to read and judge a history. The zero value infers what it can.
type Options struct {
	// Model names the sequential model. Without it, the history's header or its operations decide.
	Model string
	// Models are added to the built-in ones: register, kv, mutex and multi-register.
	Models []Model
	// Keyed says whether each value is a pair of a key and the value proper, if that is known.
	Keyed *bool
	// Initial is the initial state of a built-in model, as EDN or JSON.
	Initial string
	Format  histories.Format
	// Specs judge the protocol steps. A step that has no spec here is never ok.
	Specs []conform.Spec
	// Coverage, if not nil, counts the goals of the specs that the history reaches. After a verdict of
	// unknown, reading may still be adding to it.
	Coverage conform.Coverage
	// Follow judges a counterexample that an exploration saved.
	Follow Follower
	// Limits cover reading and both checks together.
	Limits checker.Limits
}

// Report is the verdict on a history as a whole, and on each of its halves.
type Report struct {
	checker.Result
	// Linearizability is the result for the operations, and Conformance that for the steps. A half
	// that the history lacks is unknown, and does not count towards the whole.
	Linearizability, Conformance checker.Result
}

// File judges a file, a folder that holds one run, or a Jepsen store folder.
func File(ctx context.Context, path string, options Options) Report {
	return options.judge(ctx, path, func(ctx context.Context, how histories.ReadOptions) (*histories.History, error) {
		return histories.Read(ctx, path, how)
	})
}

// Stream judges a history that is read from a stream, and calls it name.
func Stream(ctx context.Context, name string, stream io.Reader, options Options) Report {
	return options.judge(ctx, name, func(ctx context.Context, how histories.ReadOptions) (*histories.History, error) {
		return histories.ReadStream(ctx, name, stream, how)
	})
}

type reader func(context.Context, histories.ReadOptions) (*histories.History, error)

func (o Options) judge(ctx context.Context, subject string, read reader) Report {
	start := time.Now()
	watch := limits.Start(ctx, o.Limits)
	defer watch.Stop()
	report := o.readAndCheck(watch, read)
	for _, result := range []*checker.Result{&report.Result, &report.Linearizability, &report.Conformance} {
		result.Subject, result.Seconds = subject, time.Since(start).Seconds()
	}
	return report
}

func (o Options) readAndCheck(watch *limits.Watch, read reader) Report {
	if err := o.Validate(); err != nil {
		return whole(checker.Error, err.Error())
	}
	steps, judging := conform.New(o.Specs...), true
	if o.Coverage != nil {
		steps.Cover(o.Coverage)
	}
	var saved []checker.Step
	readAndClose := func(ctx context.Context, how histories.ReadOptions) (*histories.History, error) {
		defer steps.Close() // reading may outlast this call
		return read(ctx, how)
	}
	history, err := await(watch, readAndClose, histories.ReadOptions{Format: o.Format, Step: func(at histories.Position, step histories.Step) {
		if step.Instance == counterexampleInstance {
			saved = append(saved, savedStep(at, step))
		} else {
			judging = judging && steps.Step(at, step) // reading goes on, since a gap would void the verdict
		}
	}})
	switch {
	case err != nil && watch.Err() != nil:
		return whole(checker.Unknown, watch.Why()+", while reading")
	case err != nil:
		return whole(checker.Error, err.Error())
	case history.Diverged != nil:
		return divergence(history)
	case len(history.Gaps) > 0:
		return whole(checker.Unknown, "events are missing, so no verdict would hold:\n"+strings.Join(history.Gaps, "\n"))
	case isCounterexample(history, saved):
		return o.followCounterexample(watch, history, saved)
	}
	hasOperations := len(history.Operations) > 0
	report := Report{Result: o.checkOperations(watch, history), Conformance: allowForSkew(steps.Result(), history.Hosts)}
	report.Linearizability = report.Result
	switch {
	case history.Steps > 0 && hasOperations:
		report.Result = combine(report.Result, report.Conformance)
	case history.Steps > 0:
		report.Result = report.Conformance
	}
	report.Notes = slices.Concat(history.Notes, report.Notes)
	return report
}

// await reads, but does not wait past the limits for a stream that has stalled.
func await(ctx context.Context, read reader, how histories.ReadOptions) (*histories.History, error) {
	var history *histories.History
	done := make(chan error, 1)
	go func() {
		var err error
		history, err = read(ctx, how)
		done <- err
	}()
	select {
	case err := <-done:
		return history, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// whole is a report whose halves share one fate.
func whole(verdict checker.Verdict, reason string) Report {
	result := checker.Result{Verdict: verdict, Reason: reason}
	return Report{Result: result, Linearizability: result, Conformance: result}
}

// ReplicasAgree is the rule that replicas break when they differ on an entry of their log.
const ReplicasAgree = "an entry of a log has the same effect wherever it is applied"

func divergence(history *histories.History) Report {
	report := whole(checker.Unknown, "replicas differ, so the operations were not judged")
	report.Conformance = checker.Result{
		Verdict: checker.Violation, Rule: ReplicasAgree, Reason: history.Gaps[0],
		Trace: []checker.Step{{Action: "the step that differs", At: history.Diverged.String()}},
	}
	report.Result = report.Conformance
	return report
}

// combine leads with the worse half. Between equals it takes the steps, which are nearer the cause.
func combine(operations checker.Result, steps checker.Result) checker.Result {
	lead, other, otherName := steps, operations, "The client operations"
	if checker.Worst(operations, steps) != steps.Verdict || operations.Verdict == checker.OK && steps.Verdict == checker.OK {
		lead, other, otherName = operations, steps, "The protocol steps"
	}
	lead.Notes = slices.Concat(lead.Notes, other.Notes)
	if lead.Verdict != checker.OK {
		lead.Notes = append(lead.Notes, otherName+" by themselves: "+cmp.Or(other.Reason, string(other.Verdict)))
	}
	lead.Model, lead.Operations, lead.Keys, lead.Events = operations.Model, operations.Operations, operations.Keys, steps.Events
	return lead
}

func (o Options) checkOperations(ctx context.Context, history *histories.History) checker.Result {
	if len(history.Operations) == 0 {
		return checker.Result{Verdict: checker.Unknown, Reason: "nothing to check: the history has no operations"}
	}
	report, err := o.linearize(ctx, history)
	if err != nil {
		return checker.Result{Verdict: checker.Error, Reason: err.Error()}
	}
	return report
}

func (o Options) linearize(ctx context.Context, history *histories.History) (checker.Result, error) {
	model, err := o.chooseModel(history)
	if err != nil {
		return checker.Result{}, err
	}
	if err := o.separateKeys(history, model); err != nil {
		return checker.Result{}, err
	}
	initial, err := o.initial()
	if err != nil {
		return checker.Result{}, err
	}
	// The context already ends at the time limit.
	report, err := model.check(job{ctx, history, initial, checker.Limits{Time: -1, Memory: o.Limits.Memory}})
	report.Model = model.name
	return report, err
}
