// Package checktest runs each check as one line of a Go test.
//
// A check that does not end in ok fails the test and prints why, with its counterexample. Unknown
// is not a pass. Each function returns the result, so that a test can pin its counts.
package checktest

import (
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/model"
)

// Pass fails the test unless the verdict is ok.
func Pass(t testing.TB, result checker.Result) {
	t.Helper()
	if result.Verdict != checker.OK {
		t.Error("\n" + report.Text(result))
	}
}

// Breaks fails the test unless the result is a violation of that very rule.
func Breaks(t testing.TB, result checker.Result, rule string) {
	t.Helper()
	if result.Verdict != checker.Violation || result.Rule != rule {
		t.Errorf("want a violation of %q, got\n%s", rule, report.Text(result))
	}
}

// Spec requires that a spec keeps its rules in every interleaving.
func Spec[S any](t testing.TB, spec model.Spec[S]) checker.Result {
	t.Helper()
	result := explore.Spec(t.Context(), spec, explore.Options{})
	Pass(t, result)
	return result
}

// Cores requires that the parties of a world do only what its specs allow, in every interleaving.
func Cores[M any](t testing.TB, w world.World[M]) checker.Result {
	t.Helper()
	result := world.Explore(t.Context(), w, explore.Options{})
	Pass(t, result)
	return result
}
