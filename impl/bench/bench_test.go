package main

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == serveEtcd || os.Args[1] == serveHandoff) {
		main()
		return
	}
	m.Run()
}

// Each workload fails on any error, and checks what it reads and moves.
func TestWorkloadsRun(t *testing.T) {
	o := options{rounds: 1, keys: 100, connections: 2, period: 100 * time.Millisecond, scale: 0.01, parent: t.TempDir()}
	if err := run(o, []string{"put-64", "get-256", "failover", "move", "big-restart", "big-replace", "tasks", "tables", "nodes"}); err != nil {
		t.Fatal(err)
	}
}

func TestRatioIsAboveOneWhenHandoffIsBetter(t *testing.T) {
	for unit, want := range map[string]float64{perSecond: 4, milliseconds: 0.25} {
		tally := newTally("", unit)
		for _, figure := range []float64{900, 8, 1} {
			tally.add(&cluster{}, figure, nil)
			tally.add(&etcd{}, 2, nil)
		}
		if got := tally.sum().Ratio; got != want {
			t.Errorf("8 against 2 %s gives %g, want %g", unit, got, want)
		}
	}
}

func TestGapIsBetweenAnyTwoAnswers(t *testing.T) {
	calls := []span{{0, 100}, {0, 10}, {10, 30}, {30, 90}}
	if diff := cmp.Diff([]time.Duration{60, 100}, []time.Duration{longestGap(calls), longest(calls)}); diff != "" {
		t.Error(diff)
	}
}

func TestSteadyGrowthIsNotLevel(t *testing.T) {
	var growing, sawing []int
	for i := range 600 {
		growing, sawing = append(growing, (300+i)<<20), append(sawing, (min(i, 200)+i%50)<<20)
	}
	if _, err := level(growing); err == nil {
		t.Error("steady growth counts as level")
	}
	if _, err := level(sawing); err != nil {
		t.Error(err)
	}
}
