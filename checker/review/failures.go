package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/internal/sequence"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/model"
)

// failure is the shortest run that goes wrong without a guard. Finding those of a spec takes
// minutes and taking them again a moment, so they are kept beside its page, one to a line.
type failure struct {
	Guard string `json:"guard"`
	// Breaks is the rule that is broken, or Panics why the spec itself fails. Both are empty if
	// nothing goes wrong.
	Breaks string         `json:"breaks,omitempty"`
	Panics string         `json:"panics,omitempty"`
	Set    map[string]int `json:"set,omitempty"` // the bounds that are not the default
	// Steps are each a role, an action, and which of the steps that read alike it is, unless the first.
	Steps []string `json:"steps,omitempty"`
	Loop  int      `json:"loop,omitempty"` // how many of the last steps repeat for ever

	trace []checker.Step
}

func (f failure) needed() bool { return f.Breaks != "" || f.Panics != "" }

func newFailure(g guard, set map[string]int, result checker.Result) failure {
	f := failure{Guard: g.String(), Breaks: result.Rule}
	if result.Verdict == checker.OK || len(result.Trace) == 0 {
		return f
	}
	if f.Set, f.trace = set, result.Trace[1:]; f.Breaks == "" {
		f.Panics = Cause(result)
	}
	for _, step := range f.trace {
		f.Steps = append(f.Steps, strings.TrimSuffix(fmt.Sprintf("%s: %s #%d", step.Actor, step.Action, step.Choice), " #0"))
		if step.Loop {
			f.Loop++
		}
	}
	return f
}

// Cause says why the spec itself failed in an exploration, as when a counter overflows.
func Cause(result checker.Result) string {
	_, cause, _ := strings.Cut(result.Reason, ": ")
	return cmp.Or(cause, result.Reason)
}

func (f failure) saved() []checker.Step {
	steps := make([]checker.Step, len(f.Steps))
	for i, text := range f.Steps {
		text, choice, _ := strings.Cut(text, " #")
		steps[i].Actor, steps[i].Action, _ = strings.Cut(text, ": ")
		steps[i].Loop = i >= len(steps)-f.Loop
		_, _ = fmt.Sscan(choice, &steps[i].Choice) // a wrong one fails when it is followed
	}
	return steps
}

// Told writes the steps briefly, in Markdown.
func (f failure) Told() string {
	names := make([]string, len(f.trace))
	for i, step := range f.trace {
		if names[i] = markdownText(sequence.Head(step.Action)); len(step.Notes) > 0 {
			names[i] = "**" + names[i] + "**"
		}
		if i == len(names)-f.Loop {
			names[i] = "*then for ever:* " + names[i]
		}
	}
	if f.Panics != "" {
		names = append(names, "*the next step fails:* "+markdownText(f.Panics))
	}
	return strings.Join(names, ", ")
}

// retake takes the steps of an earlier failure, and reports whether they still fail in that way.
func retake[S, B any](ctx context.Context, d model.Definition[S, B], g guard, earlier failure) (failure, bool) {
	if !earlier.needed() {
		return earlier, true
	}
	spec, err := d.Build(earlier.Set, "")
	if err != nil {
		return earlier, false
	}
	now := newFailure(g, earlier.Set, waived(ctx, spec, g, explore.Options{Follow: earlier.saved()}))
	return now, now.Breaks == earlier.Breaks && now.Panics == earlier.Panics && slices.Equal(now.Steps, earlier.Steps)
}

// findFailures returns the failure of each guard, exploring only where no earlier one still holds.
// With an error it returns those that it has so far, and the earlier ones of the rest.
func findFailures[S, B any](ctx context.Context, d model.Definition[S, B], earlier map[string]failure, only bool, options explore.Options) ([]failure, error) {
	trial, err := newTrial(d, nil, options)
	if err != nil {
		return nil, err
	}
	var failures []failure
	for _, g := range trial.guards {
		f, holds := earlier[g.String()]
		if holds && err == nil {
			f, holds = retake(ctx, d, g, f)
		}
		if !holds && only {
			return nil, fmt.Errorf("the page is stale: what happens without the guard %q is not known, or has changed", g)
		}
		if !holds && err == nil {
			f, err = trial.shortestFailure(ctx, g)
			holds = err == nil
		}
		if holds {
			failures = append(failures, f)
		}
	}
	return failures, err
}

func (t *trial[S]) shortestFailure(ctx context.Context, g guard) (failure, error) {
	if result := t.baseline(ctx); result.Verdict != checker.OK {
		return failure{}, fmt.Errorf("the spec has not passed within its GuardBounds:\n%s", report.Text(result))
	}
	result, set := t.without(ctx, g)
	if result.Verdict != checker.OK && len(result.Trace) == 0 {
		return failure{}, fmt.Errorf("without the guard %q: %s", g, result.Reason)
	}
	return newFailure(g, set, result), nil
}

// readFailures skips a line that it cannot read, since its guard is then only explored again.
func readFailures(text string) map[string]failure {
	failures := map[string]failure{}
	for line := range strings.Lines(text) {
		var f failure
		if json.Unmarshal([]byte(line), &f) == nil {
			failures[f.Guard] = f
		}
	}
	return failures
}

func writeFailures(failures []failure) string {
	var b strings.Builder
	for _, f := range failures {
		_ = report.JSON(&b, f) // neither can fail
	}
	return b.String()
}
