package explore_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
)

// TestMain gives rapid a fixed seed and more cases, which flags on the command line override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// naiveSafety searches with a map and a queue. It returns the broken rule and the first of the
// shortest paths that break it, or the number of states.
func naiveSafety(g graph) (rule string, path []string, states int) {
	if g.Bad[0] {
		return "good node", nil, 0
	}
	paths := map[int][]string{0: nil}
	for level := []int{0}; len(level) > 0; {
		for _, at := range level {
			if len(g.edgesFrom(at)) == 0 && !g.Done[at] {
				return explore.Deadlock, paths[at], 0
			}
		}
		var next []int
		for _, at := range level {
			for _, e := range g.edgesFrom(at) {
				path := append(slices.Clone(paths[at]), e.String())
				if g.Bad[e.to] {
					return "good node", path, 0
				}
				if slices.Contains(g.BadSteps, [2]int{at, e.to}) {
					return "good step", path, 0
				}
				if _, seen := paths[e.to]; !seen {
					paths[e.to], next = path, append(next, e.to)
				}
			}
		}
		level = next
	}
	return "", nil, len(paths)
}

func actionsOf(result checker.Result) (actions []string) {
	for _, step := range result.Trace {
		if step.Action != "Init" {
			actions = append(actions, step.Action)
		}
	}
	return actions
}

func TestSafetyAgreesWithNaiveSearch(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		g := randomGraph(rt, 30)
		rule, path, states := naiveSafety(g)
		seen[rule]++
		got := explore.Spec(t.Context(), g.safetySpec(), randomOptions(rt))
		if diff := cmp.Diff(path, actionsOf(got)); diff != "" || got.Rule != rule {
			rt.Fatalf("got %q, want %q; path (-want +got):\n%s", got.Rule, rule, diff)
		}
		if rule == "" && (got.Verdict != checker.OK || got.States != int64(states)) {
			rt.Fatalf("got %s with %d states, want ok with %d", got.Verdict, got.States, states)
		}
	})
	if len(seen) != 4 {
		t.Errorf("the graphs do not show every outcome: %v", seen)
	}
}
