package simulate

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/impl/sim"
)

func has(s sim.Schedule, kind sim.Kind) bool {
	return slices.ContainsFunc(s.Steps, func(step sim.Step) bool { return step.Do == kind })
}

func TestShrinkingKeepsOnlyWhatMatters(t *testing.T) {
	fails := func(s sim.Schedule) bool { return has(s, sim.Crash) && has(s, sim.Move) && s.Replicas > 1 }
	o, seed := &Options{Shrink: 1000}, uint64(0)
	for !fails(o.draw(seed)) {
		seed++
	}
	shrunk := o.shrink(t.Context(), seed, fails)
	if !fails(shrunk) || len(shrunk.Steps) != 2 || shrunk.Masters != 1 {
		t.Errorf("shrunk to %+v", shrunk)
	}

	o.Shrink = 5
	var tries int
	first := o.shrink(t.Context(), seed, func(s sim.Schedule) bool { tries++; return fails(s) })
	if diff := cmp.Diff(first, o.shrink(t.Context(), seed, fails)); diff != "" || tries != o.Shrink {
		t.Errorf("shrinking took %d tries, and a second time differs by:\n%s", tries, diff)
	}
}

func TestEveryDrawnScheduleIsValid(t *testing.T) {
	for seed := range uint64(300) {
		schedule := (&Options{Stalls: seed%2 == 0}).draw(seed)
		if err := schedule.Validate(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
