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
		wantStates(t, twophase.Spec(twophase.Bounds{Managers: managers}), states)
	}
	for ballots, states := range map[int]int64{2: 3_921, 3: 185_369, 4: 8_220_065} {
		wantStates(t, paxos.Spec(paxos.Bounds{Ballots: ballots}), states)
	}
}

func wantStates[S any](t *testing.T, spec model.Spec[S], states int64) {
	for _, workers := range []int{1, 2} {
		t.Run(fmt.Sprintf("%s/%d/workers=%d", spec.Name, states, workers), func(t *testing.T) {
			if testing.Short() && states > 1e6 {
				t.Skip("too large for -short")
			}
			got := explore.Spec(t.Context(), spec, explore.Options{Workers: workers})
			if got.Verdict != checker.OK || got.States != states {
				t.Errorf("got %s with %d states (%s), want ok with %d", got.Verdict, got.States, got.Reason, states)
			}
		})
	}
}

func BenchmarkTwophase9(b *testing.B) { benchmark(b, twophase.Spec(twophase.Bounds{Managers: 9})) }
func BenchmarkTwophase3(b *testing.B) { benchmark(b, twophase.Spec(twophase.Bounds{Managers: 3})) }
func BenchmarkPaxos4(b *testing.B)    { benchmark(b, paxos.Spec(paxos.Bounds{Ballots: 4})) }

func benchmark[S any](b *testing.B, spec model.Spec[S]) {
	b.ReportAllocs()
	var result checker.Result
	for b.Loop() {
		result = explore.Spec(b.Context(), spec, explore.Options{})
	}
	if result.Verdict != checker.OK {
		b.Fatal(result.Verdict, result.Reason)
	}
	b.ReportMetric(float64(result.States)/result.Seconds, "states/s")
}
