package suite_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/review"
	"github.com/handoff-protocols/handoff/checker/suite"
)

// pins are the counts that a protocol's checks must give. A change in one shows that the spec or
// the cores behave differently, whether or not that was meant.
type pins struct {
	spec, cores         int64
	longSpec, longCores []wider
}

// wider is an exploration of the long tier.
type wider struct {
	set    string // as for --set
	states int64
}

func longTier(t *testing.T) {
	if os.Getenv("HANDOFF_LONG") == "" {
		t.Skip("set HANDOFF_LONG=1 to run the long tier")
	}
}

// testProtocol runs the tests that every protocol gets.
func testProtocol(t *testing.T, name string, want pins) {
	p, err := protocol.Find(name, suite.Documented())
	if err != nil {
		t.Fatal(err)
	}
	check := func(t *testing.T, set map[string]int, options explore.Options) checker.Result {
		return p.Check(t.Context(), protocol.Variant{Set: set}, options)
	}
	t.Run("spec", func(t *testing.T) { wantStates(t, check(t, nil, explore.Options{}), want.spec) })
	t.Run("bugs", func(t *testing.T) { testBugs(t, p) })
	t.Run("page", func(t *testing.T) { checktest.Docs(t, p, filepath.Join(root, "docs")) })
	t.Run("guards", func(t *testing.T) { testGuards(t, p) })
	t.Run("long spec", func(t *testing.T) { testWider(t, want.longSpec, 10_000_000, check) })
	if p.Cores == nil {
		return
	}
	cores := func(t *testing.T, set map[string]int, options explore.Options) checker.Result {
		return p.Explore(t.Context(), set, options)
	}
	t.Run("cores", func(t *testing.T) { wantStates(t, cores(t, nil, explore.Options{}), want.cores) })
	t.Run("runs", func(t *testing.T) { testRuns(t, p, 12) })
	t.Run("same seed", func(t *testing.T) { testSameSeed(t, p) })
	t.Run("long runs", func(t *testing.T) { longTier(t); testRuns(t, p, 500) })
	t.Run("long cores", func(t *testing.T) { testWider(t, want.longCores, 1_000_000, cores) })
}

func wantStates(t *testing.T, result checker.Result, states int64) {
	t.Helper()
	if checktest.Pass(t, result); result.States != states {
		t.Errorf("explored %d states, want %d", result.States, states)
	}
}

func testBugs(t *testing.T, p protocol.Protocol) {
	for _, bug := range p.Bugs {
		t.Run(bug.ID, func(t *testing.T) {
			checktest.Breaks(t, p.Check(t.Context(), protocol.Variant{Bug: bug.ID}, explore.Options{}), bug.Rule)
		})
	}
}

// testGuards explores without every guard afresh, where the test of the page only takes the kept failures again.
func testGuards(t *testing.T, p protocol.Protocol) {
	longTier(t)
	files, err := p.Page(t.Context(), review.Kept{}, explore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, _ := os.ReadFile(filepath.Join(root, "docs", name))
		if diff := cmp.Diff(string(got), want); diff != "" {
			t.Errorf("%s is stale; run go run ./cmd/handoff docs --fresh %s\n%s", name, p.Name, diff)
		}
		if strings.Contains(want, review.Unexplained) {
			t.Errorf("a guard is neither needed nor explained; run go run ./cmd/handoff guards %s", p.Name)
		}
	}
}

func testRuns(t *testing.T, p protocol.Protocol, runs int) {
	steps, operations := p.Runs(t.Context(), runs, checker.Limits{})
	checktest.Pass(t, steps)
	checktest.Pass(t, operations)
}

func testSameSeed(t *testing.T, p protocol.Protocol) {
	record := func(seed uint64) (events string) {
		var history bytes.Buffer
		if err := p.Record(&history, seed, 1000); err != nil {
			t.Fatal(err)
		}
		_, events, _ = strings.Cut(history.String(), "\n")
		return events
	}
	if first := record(4); first != record(4) || first == record(8) {
		t.Error("a seed must give the same history each time, and another seed another")
	}
}

// parseSet reads bounds as --set does.
func parseSet(t *testing.T, text string) map[string]int {
	var flags pflag.FlagSet
	set := flags.StringToInt("set", nil, "")
	if err := flags.Set("set", text); err != nil && text != "" {
		t.Fatal(err)
	}
	return *set
}

// testWider runs the long tier's explorations, the largest of which must have some size.
func testWider(t *testing.T, all []wider, least int64, run func(*testing.T, map[string]int, explore.Options) checker.Result) {
	if !slices.ContainsFunc(all, func(w wider) bool { return w.states >= least }) {
		t.Errorf("no exploration has %d states", least)
	}
	longTier(t)
	for _, w := range all {
		t.Run(w.set, func(t *testing.T) {
			// Room in one direction is bought with less in another. The default bounds reach everything.
			result := run(t, parseSet(t, w.set), explore.Options{AllowUnreached: true, Limits: checker.Limits{Time: -1}})
			t.Log(report.Text(result))
			wantStates(t, result, w.states)
		})
	}
}
