package simulate_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/suite/simulate"
	"github.com/handoff-protocols/handoff/impl/sim"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)
	goleak.VerifyTestMain(m)
}

// beyondAnyCluster are the goals that the specs allow for and the server rules out. Exploring the
// cores reaches them.
var beyondAnyCluster = []string{
	"bootstrap: AnswerNotFound", // tables cannot be dropped, and a client asks the masters first
	"registration: LoseDisk",    // a name stands for one store
	"takeover: RejectWrite",     // a leader admits no write behind its fence, and the next one leads only once that is applied
}

func pass(t *testing.T, options simulate.Options) simulate.Report {
	t.Helper()
	options.Shrink = 200
	judged := simulate.Run(t.Context(), options)
	checktest.Pass(t, judged.Summary())
	return judged
}

func wantAllReached(t *testing.T, reached conform.Coverage) {
	t.Helper()
	if diff := cmp.Diff(beyondAnyCluster, reached.Unreached()); diff != "" {
		t.Errorf("the goals that no run reached (-want +got):\n%s", diff)
	}
}

func play(t *testing.T, scenarios []scenario) conform.Coverage {
	reached := conform.Coverage{}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			for seed := uint64(0); seed < s.seeds && !t.Failed(); seed++ {
				reached.Add(pass(t, simulate.Options{Runs: 1, Schedule: s.schedule(seed)}).Reached)
			}
		})
	}
	return reached
}

func TestShortCampaign(t *testing.T) {
	judged := pass(t, simulate.Options{Seed: 1, Runs: 120})
	judged.Reached.Add(play(t, slices.Concat(regressions, rarities)))
	wantAllReached(t, judged.Reached)
	for _, kind := range sim.Faults() {
		if judged.Faults[kind] == 0 {
			t.Errorf("no run had a %s", kind)
		}
	}
	if judged.Simulated < 60*float64(judged.Runs) {
		t.Errorf("%d runs covered only %v seconds", judged.Runs, judged.Simulated)
	}
}

func TestLongCampaign(t *testing.T) {
	if os.Getenv("HANDOFF_LONG") == "" {
		t.Skip("set HANDOFF_LONG=1 to run the long tier")
	}
	wantAllReached(t, pass(t, simulate.Options{Seed: 1, Runs: 3000}).Reached)
	pass(t, simulate.Options{Seed: 1, Runs: 500, Stalls: true})
}

func TestStalledClocksMisleadNoClient(t *testing.T) {
	if judged := pass(t, simulate.Options{Seed: 1, Runs: 10, Stalls: true}); judged.Faults[sim.Stall] == 0 {
		t.Error("no clock stalled")
	}
}

func history(t *testing.T, options simulate.Options) (file string, content []byte) {
	options.Runs, options.History = 1, filepath.Join(t.TempDir(), "run.jsonl")
	pass(t, options)
	content, err := os.ReadFile(options.History)
	if err != nil {
		t.Fatal(err)
	}
	return options.History, content
}

func TestARunCanBeMadeAgain(t *testing.T) {
	var previous []byte
	for seed := range uint64(8) {
		file, first := history(t, simulate.Options{Seed: seed})
		schedule, err := simulate.ScheduleOf(t.Context(), file)
		if err != nil {
			t.Fatal(err)
		}
		_, again := history(t, simulate.Options{Schedule: &schedule, Log: io.Discard})
		if !bytes.Equal(first, again) || bytes.Equal(first, previous) {
			t.Errorf("seed %d must give the same history from its schedule, and another than the seed before", seed)
		}
		previous = first
	}
}

func TestWorkersChangeNoTotal(t *testing.T) {
	one, many := pass(t, simulate.Options{Runs: 6, Workers: 1}), pass(t, simulate.Options{Runs: 6, Workers: 4})
	if diff := cmp.Diff(one.Counts, many.Counts); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNotCheckedIsNoPass(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for name, test := range map[string]struct {
		ctx     context.Context
		options simulate.Options
		verdict checker.Verdict
		reason  string
	}{
		"no runs":     {t.Context(), simulate.Options{}, checker.Unknown, "nothing to check"},
		"interrupted": {interrupted, simulate.Options{Runs: 1000}, checker.Unknown, "interrupted"},
		"out of time": {t.Context(), simulate.Options{Runs: 1000, Limits: checker.Limits{Time: time.Nanosecond}}, checker.Unknown, "out of time"},
		"unwritable":  {t.Context(), simulate.Options{Runs: 1, History: t.TempDir()}, checker.Error, "is a directory"},
		"no schedule": {t.Context(), simulate.Options{Runs: 1, Schedule: &sim.Schedule{}}, checker.Error, "length must be"},
	} {
		t.Run(name, func(t *testing.T) {
			test.options.Evidence = t.TempDir()
			if judged := simulate.Run(test.ctx, test.options); judged.Verdict != test.verdict || !strings.Contains(judged.Reason, test.reason) {
				t.Errorf("got %s: %s", judged.Verdict, judged.Reason)
			}
		})
	}
}

func TestAPassLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	pass(t, simulate.Options{Runs: 2, Evidence: folder})
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
