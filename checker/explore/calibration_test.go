package explore_test

import (
	"fmt"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/paxos"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// The counts are those that SPIN, Rumur, TLC and Stateright find.
func TestCalibrationCounts(t *testing.T) {
	for managers, states := range map[int]int64{3: 288, 5: 8_832, 7: 296_448, 9: 10_340_352} {
		wantStates(t, twophase.Spec(twophase.Bounds{Managers: managers}), false, states)
	}
	for ballots, states := range map[int]int64{2: 3_921, 3: 185_369, 4: 8_220_065} {
		wantStates(t, paxos.Spec(paxos.Bounds{Ballots: ballots}), false, states)
	}
}

func TestCalibrationCountsWithSymmetry(t *testing.T) {
	for managers, states := range map[int]int64{5: 314, 7: 920, 9: 2_232} {
		wantStates(t, twophase.Spec(twophase.Bounds{Managers: managers}), true, states)
	}
	for ballots, states := range map[int]int64{2: 443, 3: 17_153, 4: 710_709} {
		wantStates(t, paxos.Spec(paxos.Bounds{Ballots: ballots}), true, states)
	}
}

func wantStates[S any](t *testing.T, spec model.Spec[S], symmetry bool, states int64) {
	for _, workers := range []int{1, 2} {
		t.Run(fmt.Sprintf("%s/%d/workers=%d", spec.Name, states, workers), func(t *testing.T) {
			if testing.Short() && states > 500_000 {
				t.Skip("too large for -short")
			}
			got := explore.Spec(t.Context(), spec, explore.Options{Workers: workers, NoSymmetry: !symmetry})
			if got.Verdict != checker.OK || got.States != states {
				t.Errorf("got %s with %d states (%s), want ok with %d", got.Verdict, got.States, got.Reason, states)
			}
		})
	}
}

func BenchmarkCalibration(b *testing.B) {
	for name, options := range map[string]explore.Options{"whole": {NoSymmetry: true}, "symmetry": {}} {
		benchmark(b, name+"/twophase3", twophase.Spec(twophase.Bounds{Managers: 3}), options)
		benchmark(b, name+"/twophase9", twophase.Spec(twophase.Bounds{Managers: 9}), options)
		benchmark(b, name+"/paxos4", paxos.Spec(paxos.Bounds{Ballots: 4}), options)
	}
}

func benchmark[S any](b *testing.B, name string, spec model.Spec[S], options explore.Options) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		var result checker.Result
		for b.Loop() {
			result = explore.Spec(b.Context(), spec, options)
		}
		if result.Verdict != checker.OK {
			b.Fatal(result.Verdict, result.Reason)
		}
		b.ReportMetric(float64(result.States)/result.Seconds, "states/s")
	})
}
