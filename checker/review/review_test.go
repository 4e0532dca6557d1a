package review_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/review"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/twophase"
)

func ExampleGuards() {
	for removal := range review.Guards(context.Background(), twophase.Definition, nil, explore.Options{}) {
		if strings.HasPrefix(removal.Subject, "Commit") {
			fmt.Printf("%s: without it, %q breaks in %d steps\n", removal.Subject, removal.Rule, len(removal.Trace)-1)
		}
	}
	// Output:
	// Commit: the coordinator is undecided: without it, "no manager is committed while another is aborted" breaks in 14 steps
	// Commit: it has heard from every manager: without it, "no manager is committed while another is aborted" breaks in 3 steps
}

func verdicts[S, B any](t *testing.T, d model.Definition[S, B]) map[string]checker.Verdict {
	failed := map[string]checker.Verdict{}
	for removal := range review.Guards(t.Context(), d, nil, explore.Options{}) {
		if removal.Verdict != checker.OK {
			failed[removal.Subject] = removal.Verdict
		}
	}
	return failed
}

func TestAGuardThatNothingNeedsMustBeExplained(t *testing.T) {
	d := twophase.Definition
	if failed := verdicts(t, d); len(failed) > 0 {
		t.Errorf("got %v", failed)
	}
	d.Defences = maps.Clone(d.Defences)
	delete(d.Defences, "Hear: the coordinator is undecided")
	if diff := cmp.Diff(map[string]checker.Verdict{"Hear: the coordinator is undecided": checker.Violation}, verdicts(t, d)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	d.Defences["Hear: a guard that has gone"] = "It was a second defence."
	if failed := verdicts(t, d); failed["twophase"] != checker.Error {
		t.Errorf("a defence of no guard gave %v", failed)
	}
}

func TestABrokenSpecGetsNoReview(t *testing.T) {
	d := twophase.Definition
	d.Spec = func(b twophase.Bounds) model.Spec[twophase.State] {
		spec, _ := twophase.Spec(b).With(model.Waive[twophase.State]("LearnCommit", "Commit was sent"))
		return spec
	}
	if diff := cmp.Diff(map[string]checker.Verdict{"twophase": checker.Violation}, verdicts(t, d)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if _, err := review.Page(t.Context(), d, review.Site{}, explore.Options{}); err == nil {
		t.Error("it got a page")
	}
}
