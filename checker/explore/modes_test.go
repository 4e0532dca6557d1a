package explore_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/paxos"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// randomOptions draws a way to search exhaustively.
func randomOptions(t *rapid.T) explore.Options {
	return explore.Options{
		AllowUnreached: true,
		Workers:        rapid.IntRange(1, 3).Draw(t, "workers"),
		Exact:          rapid.IntRange(0, 3).Draw(t, "exact") == 3,
		Coverage:       rapid.Bool().Draw(t, "coverage"),
		SpillAfter:     uint64(rapid.IntRange(0, 7).Draw(t, "spill") / 7),
	}
}

var anyTime = cmpopts.IgnoreFields(checker.Result{}, "Seconds", "Collision", "Exact")

func carelessPaxos(t *testing.T) model.Spec[paxos.State] {
	spec, err := paxos.Spec(paxos.Bounds{Ballots: 3}).With(model.Waive[paxos.State]("Accept", "the ballot is not below the promise"))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestEveryModeFindsTheSameCounterexample(t *testing.T) {
	spec := carelessPaxos(t)
	want := explore.Spec(t.Context(), spec, explore.Options{Workers: 1, NoSymmetry: true})
	if want.Rule != "at most one value is chosen" || want.States < 10_000 {
		t.Fatalf("got %q after %d states, want a violation that takes many chunks to find", want.Rule, want.States)
	}
	for _, options := range []explore.Options{{Workers: 2}, {Workers: 3}, {Workers: 8}, {Exact: true}, {SpillAfter: 1}, {SpillAfter: 100_000}} {
		if diff := cmp.Diff(want.Trace, explore.Spec(t.Context(), spec, options).Trace); diff != "" {
			t.Errorf("with symmetry and %+v (-want +got):\n%s", options, diff)
		}
		options.NoSymmetry = true
		if diff := cmp.Diff(want, explore.Spec(t.Context(), spec, options), anyTime); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", options, diff)
		}
	}
}

func TestOnlyAnExactSearchHasNoChanceOfACollision(t *testing.T) {
	spec := twophase.Spec(twophase.Bounds{Managers: 5})
	exact, hashed := explore.Spec(t.Context(), spec, explore.Options{Exact: true}), explore.Spec(t.Context(), spec, explore.Options{})
	if exact.Collision != 0 || hashed.Collision == 0 || exact.States != hashed.States {
		t.Errorf("got %d states with chance %g, and %d with %g", exact.States, exact.Collision, hashed.States, hashed.Collision)
	}
}

func TestSpilling(t *testing.T) {
	spec, options := twophase.Spec(twophase.Bounds{Managers: 7}), explore.Options{NoSymmetry: true, SpillAfter: 50_000}
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	got := explore.Spec(t.Context(), spec, options)
	if left, _ := os.ReadDir(folder); got.Verdict != checker.OK || got.States != 296_448 || len(left) > 0 {
		t.Errorf("got %s with %d states, leaving %v", got.Verdict, got.States, left)
	}
	t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
	want(t, explore.Spec(t.Context(), spec, options), checker.Unknown, "cannot spill to disk")
}

func TestCoverageCountsActionsAndGuards(t *testing.T) {
	got := explore.Spec(t.Context(), specOf(countToThree), explore.Options{Coverage: true})
	want := []checker.ActionCoverage{{Action: "Step", Taken: 3, Refusals: map[string]int64{"below three": 1}}}
	if diff := cmp.Diff(want, got.Coverage); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWalksAreNeverAPassAndFindOnlyRealViolations(t *testing.T) {
	var found, missed int
	rapid.Check(t, func(rt *rapid.T) {
		g := randomGraph(rt, 12)
		options := explore.Options{Walks: 20, WalkSteps: 20, Seed: rapid.Uint64().Draw(rt, "seed"), Workers: 1}
		got := explore.Spec(t.Context(), g.safetySpec(), options)
		options.Workers = 3
		if diff := cmp.Diff(got, explore.Spec(t.Context(), g.safetySpec(), options), anyTime); diff != "" {
			rt.Fatalf("(-one worker +three):\n%s", diff)
		}
		switch rule, _, _ := naiveSafety(g); {
		case got.Verdict == checker.Violation && breaks(g, actionsOf(got)) == got.Rule:
			found++
		case got.Verdict != checker.Unknown:
			rt.Fatalf("got %s of %q by %v", got.Verdict, got.Rule, actionsOf(got))
		case rule != "":
			missed++
		}
	})
	if found < 20*max(missed, 1) {
		t.Errorf("walks found %d violations and missed %d", found, missed)
	}
}

// breaks returns the rule that a path breaks with its last step, if it is a path.
func breaks(g graph, path []string) string {
	last := edge{from: -1}
	for _, action := range path {
		edges := g.edgesFrom(last.to)
		i := slices.IndexFunc(edges, func(e edge) bool { return e.String() == action })
		if i < 0 {
			return "no such path"
		}
		last = edges[i]
	}
	switch {
	case g.Bad[last.to]:
		return "good node"
	case slices.Contains(g.BadSteps, [2]int{last.from, last.to}):
		return "good step"
	case len(g.edgesFrom(last.to)) == 0 && !g.Done[last.to]:
		return explore.Deadlock
	default:
		return ""
	}
}

func TestWalksReachBeyondASearch(t *testing.T) {
	huge := twophase.Spec(twophase.Bounds{Managers: 12})
	want(t, explore.Spec(t.Context(), huge, explore.Options{Walks: 100}), checker.Unknown, "not exhaustive")
	hasty, _ := huge.With(model.Waive[twophase.State]("Commit", "it has heard from every manager"))
	if got := explore.Spec(t.Context(), hasty, explore.Options{Walks: 100}); got.Verdict != checker.Violation {
		t.Errorf("got %s (%s)", got.Verdict, got.Reason)
	}
}

func TestFollowingACounterexampleFindsItAgain(t *testing.T) {
	followed := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		g := randomGraph(rt, 7)
		for _, spec := range []model.Spec[node]{g.safetySpec(), g.livenessSpec()} {
			found := explore.Spec(t.Context(), spec, explore.Options{})
			if found.Verdict != checker.Violation {
				continue
			}
			followed[found.Rule]++
			again := explore.Spec(t.Context(), spec, explore.Options{Follow: found.Trace[1:]})
			if diff := cmp.Diff(found.Trace, again.Trace); diff != "" || again.Rule != found.Rule {
				rt.Fatalf("got %q, want %q; trace (-want +got):\n%s", again.Rule, found.Rule, diff)
			}
		}
	})
	if len(followed) != 4 {
		t.Errorf("the graphs do not show every outcome: %v", followed)
	}
}

// A loop that breaks a rule under no fairness need not do so under more.
func TestFollowingJudgesFairness(t *testing.T) {
	excused := 0
	rapid.Check(t, func(rt *rapid.T) {
		g := randomGraph(rt, 7)
		found := explore.Spec(t.Context(), g.livenessSpec(), explore.Options{})
		if found.Verdict != checker.Violation {
			return
		}
		for i := range g.Actions {
			g.Actions[i].Fairness = model.Fairness(rapid.IntRange(0, 2).Draw(rt, "other fairness"))
		}
		again := explore.Spec(t.Context(), g.livenessSpec(), explore.Options{Follow: found.Trace[1:]})
		if isLasso(g, found.Trace) != (again.Verdict == checker.Violation) {
			rt.Fatalf("got %s", again.Verdict)
		}
		if again.Verdict == checker.OK {
			excused++
		}
	})
	if excused == 0 {
		t.Error("no loop became unfair")
	}
}

func TestARepairedSpecRefusesTheOldCounterexample(t *testing.T) {
	found := explore.Spec(t.Context(), carelessPaxos(t), explore.Options{})
	got := explore.Spec(t.Context(), paxos.Spec(paxos.Bounds{Ballots: 3}), explore.Options{Follow: found.Trace[1:]})
	if want(t, got, checker.Violation, "does not allow Accept"); got.Rule != explore.Allowed {
		t.Errorf("broke %q", got.Rule)
	}
}

func TestRefinementAgreesWithComparingEdges(t *testing.T) {
	outcomes := map[checker.Verdict]int{}
	rapid.Check(t, func(rt *rapid.T) {
		g, abstract := randomGraph(rt, 6), randomGraph(rt, 3)
		image := rapid.SliceOfN(rapid.IntRange(0, abstract.Nodes-1), g.Nodes, g.Nodes).Draw(rt, "mapping")
		want, reachable := checker.OK, g.reach(1, func(edge) bool { return true })
		for at := range g.Nodes {
			for _, e := range g.edgesFrom(at) {
				matched := slices.ContainsFunc(abstract.edgesFrom(image[at]), func(a edge) bool { return a.to == image[e.to] })
				if reachable&(1<<at) != 0 && image[at] != image[e.to] && !matched {
					want = checker.Violation
				}
			}
		}
		if image[0] != 0 {
			want = checker.Violation
		}
		spec := g.livenessSpec()
		spec.Rules = model.Rules(model.Refines("refines", abstract.safetySpec(), func(s *node) node { return node{uint8(image[s.At])} }))
		if got := explore.Spec(t.Context(), spec, randomOptions(rt)); got.Verdict != want {
			rt.Fatalf("got %s (%s), want %s", got.Verdict, got.Reason, want)
		}
		outcomes[want]++
	})
	if len(outcomes) != 2 {
		t.Errorf("the graphs do not show every outcome: %v", outcomes)
	}
}
