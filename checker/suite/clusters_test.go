package suite_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/suite"
)

// seedBudget is how many seeds the simulator gets to break a patch's rule.
const seedBudget = 2000

// The patches in testdata/bugs/cluster break the code around the cores. The simulator must catch
// them, and any other patch that says so.
func TestPatchedClustersAreCaught(t *testing.T) {
	files, _ := filepath.Glob("testdata/bugs/*/*.patch")
	for _, file := range files {
		if p := readPatch(t, file); p.sim != "" {
			t.Run(patchName(file), func(t *testing.T) {
				longTier(t)
				checktest.Breaks(t, buildPatched(t, p).hunt(t, p).Result, p.sim)
			})
		}
	}
}

func TestAFailureEndsAsAFewSteps(t *testing.T) {
	p := readPatch(t, "testdata/bugs/cluster/move-without-sessions.patch")
	handoff := buildPatched(t, p)
	seed := strconv.FormatUint(handoff.hunt(t, p).Seed, 10)
	shrunk := handoff.run(t, "sim", "--seed", seed, "--runs=1", "--shrink=200", "--evidence", t.TempDir())
	if checktest.Breaks(t, shrunk.Result, p.sim); shrunk.Steps > 10 || len(shrunk.Trace) == 0 {
		t.Errorf("%d steps are left:\n%s", shrunk.Steps, report.Text(shrunk.Result))
	}
	_, evidence, _ := strings.Cut(shrunk.Replay, "handoff sim --schedule ")
	checktest.Breaks(t, handoff.run(t, "sim", "--schedule", evidence, "--evidence", t.TempDir()).Result, p.sim)
	checktest.Breaks(t, handoff.run(t, "replay", evidence).Result, p.sim)
}

// program is the path of a handoff that was built with a patch.
type program string

func buildPatched(t *testing.T, p patch) program {
	file := filepath.Join(t.TempDir(), "handoff")
	p.runGo(t, "build", "-ldflags=-s -w", "-o", file, "./cmd/handoff")
	return program(file)
}

type simulated struct {
	checker.Result
	Seed  uint64
	Check string
	Steps int
}

func (handoff program) run(t *testing.T, args ...string) (result simulated) {
	output, err := exec.CommandContext(t.Context(), string(handoff), append(args, "--json")...).Output()
	if flaw := json.Unmarshal(output, &result); flaw != nil {
		t.Fatalf("%q: %v, %v", args, err, flaw)
	}
	return result
}

// hunt goes past the seeds that break other rules, since one bug may show in several ways.
func (handoff program) hunt(t *testing.T, p patch) (last simulated) {
	for last.Seed < seedBudget && last.Rule != p.sim {
		args := []string{"sim", "--shrink=0", "--timeout=20s", "--evidence", t.TempDir(), "--seed", strconv.FormatUint(last.Seed+1, 10), "--runs", strconv.FormatUint(seedBudget-last.Seed, 10)}
		last = handoff.run(t, slices.Concat(args, strings.Fields(p.flags))...)
		t.Logf("seed %d: %s, %s: %s", last.Seed, last.Verdict, last.Check, last.Rule)
	}
	return last
}

func patchName(file string) string { return strings.TrimSuffix(filepath.Base(file), ".patch") }

func TestTheDocsListEveryCatch(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs", "faults.md"))
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("testdata/bugs/cluster/*.patch")
	for _, p := range suite.Documented() {
		for _, bug := range p.Bugs {
			files = append(files, filepath.Join("testdata", "bugs", p.Name, bug.ID+".patch"))
		}
	}
	for _, file := range files {
		_, row, _ := strings.Cut(string(page), "\n| "+patchName(file)+" |")
		row, _, _ = strings.Cut(row, "\n")
		if p := readPatch(t, file); !strings.Contains(row, p.rule) || !strings.Contains(row, p.sim) {
			t.Errorf("docs/faults.md has no row that gives the rules of %s", file)
		}
	}
}
