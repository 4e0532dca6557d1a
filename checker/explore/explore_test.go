package explore_test

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// specOf returns a spec of one action, in which nothing else can go wrong.
func specOf[S any](do func(*S, *model.Step), rules ...model.Rule[S]) model.Spec[S] {
	anything := func(*S) bool { return true }
	return model.Spec[S]{Actions: model.Actions(model.Do("Step", do)), Rules: append(rules, model.Always("true", anything)), Done: anything}
}

func want(t *testing.T, got checker.Result, verdict checker.Verdict, reason string) {
	t.Helper()
	if got.Verdict != verdict || !strings.Contains(got.Reason, reason) {
		t.Errorf("got %s (%s), want %s (%s)", got.Verdict, got.Reason, verdict, reason)
	}
}

type counter struct{ N uint8 }

func countToThree(s *counter, t *model.Step) {
	if t.Need("below three", s.N < 3) {
		s.N++
	}
}

func TestTraceShowsChangedFields(t *testing.T) {
	got := explore.Spec(t.Context(), specOf(countToThree, model.Always("below two", func(s *counter) bool { return s.N < 2 })), explore.Options{})
	trace := []checker.Step{
		{Action: "Init"},
		{Action: "Step", Changes: []checker.Change{{Field: "N", From: "0", To: "1"}}},
		{Action: "Step", Changes: []checker.Change{{Field: "N", From: "1", To: "2"}}},
	}
	if diff := cmp.Diff(trace, got.Trace); diff != "" || got.Rule != "below two" {
		t.Errorf("broke %q; trace (-want +got):\n%s", got.Rule, diff)
	}
}

func TestAfterRuleSeesStepsThatChangeNothing(t *testing.T) {
	spec := specOf(countToThree, model.After("fresh", "Read", func(s *counter, value uint8) bool { return value == s.N }))
	spec.Actions = append(spec.Actions, model.ForEach("Read", func(s *counter, t *model.Step, value uint8) {
		t.Need("it was written", value <= s.N)
	}, model.Range[uint8](4)))
	got := explore.Spec(t.Context(), spec, explore.Options{})
	if diff := cmp.Diff([]string{"Step", "Read(0)"}, actionsOf(got)); diff != "" || got.Rule != "fresh" {
		t.Errorf("broke %q; trace (-want +got):\n%s", got.Rule, diff)
	}
}

func TestPaddingNeverChangesACount(t *testing.T) {
	type padded struct {
		Small uint8
		Large uint64
	}
	var noise atomic.Uint32
	got := explore.Spec(t.Context(), specOf(func(s *padded, _ *model.Step) {
		s.Small = (s.Small + 1) % 5
		(*[16]byte)(unsafe.Pointer(s))[1+noise.Load()%7] = byte(noise.Add(1))
	}), explore.Options{})
	if got.Verdict != checker.OK || got.States != 5 {
		t.Errorf("got %s with %d states, want ok with 5", got.Verdict, got.States)
	}
}

type stack struct{ items []uint16 }

func (s *stack) Clone() stack { return stack{slices.Clone(s.items)} }

func (s *stack) AppendKey(key []byte) []byte {
	key, _ = binary.Append(key, binary.BigEndian, s.items)
	return key
}

func TestKeyedState(t *testing.T) {
	spec := specOf(func(s *stack, t *model.Step) {
		if t.Need("not empty", len(s.items) > 0) {
			s.items[0] ^= 1 // in place, which must not touch the state before
		}
	})
	spec.Actions = append(spec.Actions, model.ForEach("Push", func(s *stack, t *model.Step, item uint16) {
		if t.Need("not full", len(s.items) < 10) {
			s.items = append(s.items, item)
		}
	}, model.Range[uint16](2)))
	if got := explore.Spec(t.Context(), spec, explore.Options{}); got.Verdict != checker.OK || got.States != 1<<11-1 {
		t.Errorf("got %s with %d states, want ok with 2047", got.Verdict, got.States)
	}
}

func TestFailuresOfTheSpecAreErrors(t *testing.T) {
	overflow := explore.Spec(t.Context(), specOf(func(s *counter, _ *model.Step) { model.Inc(&s.N) }), explore.Options{})
	want(t, overflow, checker.Error, "the action Step failed after the last step below: overflow")
	if len(overflow.Trace) != 256 {
		t.Errorf("the trace has %d steps, want the way to 255", len(overflow.Trace)-1)
	}

	outOfRange := model.Always("in range", func(s *counter) bool { return []bool{true, true}[s.N] })
	want(t, explore.Spec(t.Context(), specOf(countToThree, outOfRange), explore.Options{}), checker.Error, "a rule failed")

	type linked struct{ Next *int }
	want(t, explore.Spec(t.Context(), specOf(func(*linked, *model.Step) {}), explore.Options{}), checker.Error, "linked.Next")
	want(t, explore.Spec(t.Context(), specOf(countToThree), explore.Options{Workers: -1}), checker.Error, "workers")
}

func TestAFlakyActionIsNamedWithThePathToIt(t *testing.T) {
	spec, flips := specOf(countToThree), uint8(0)
	spec.Actions = append(spec.Actions, model.Do("Flip", func(s *counter, t *model.Step) {
		if t.Need("two", s.N == 2) {
			flips++
			s.N = flips % 2
		}
	}))
	got := explore.Spec(t.Context(), spec, explore.Options{})
	want(t, got, checker.Error, "not deterministic: the action Flip gave two results")
	if diff := cmp.Diff([]string{"Step", "Step"}, actionsOf(got)); diff != "" {
		t.Errorf("path (-want +got):\n%s", diff)
	}
}

func TestAPanicThatDoesNotRecurIsStillAnError(t *testing.T) {
	var once sync.Once
	got := explore.Spec(t.Context(), specOf(func(s *counter, t *model.Step) {
		if countToThree(s, t); s.N == 2 {
			once.Do(func() { panic("just once") })
		}
	}), explore.Options{})
	if want(t, got, checker.Error, "just once"); len(actionsOf(got)) != 1 {
		t.Errorf("the path is %v", actionsOf(got))
	}
}

func TestAnEmptyPassIsUnknown(t *testing.T) {
	never := func(s *counter) bool { return s.N > 3 }
	idle := specOf(countToThree)
	idle.Actions = append(idle.Actions, model.Do("Idle", func(s *counter, t *model.Step) { t.Need("never", never(s)) }))
	for reason, spec := range map[string]model.Spec[counter]{
		`the situation "four"`:  specOf(countToThree, model.Sometimes("four", never)),
		`the situation "down"`:  specOf(countToThree, model.SomeStep("down", func(a, b *counter) bool { return b.N < a.N })),
		`the premise of "five"`: specOf(countToThree, model.LeadsTo("five", never, never)),
		"the action Idle":       idle,
	} {
		want(t, explore.Spec(t.Context(), spec, explore.Options{}), checker.Unknown, reason)
		want(t, explore.Spec(t.Context(), spec, explore.Options{AllowUnreached: true}), checker.OK, "")
	}
	ruleless := specOf(countToThree)
	ruleless.Rules = nil
	want(t, explore.Spec(t.Context(), ruleless, explore.Options{}), checker.Unknown, "no rules")
}

func TestLimitsEndInUnknown(t *testing.T) {
	huge := twophase.Spec(twophase.Bounds{Managers: 12})
	want(t, explore.Spec(t.Context(), huge, explore.Options{NoSymmetry: true, Limits: checker.Limits{Time: 20 * time.Millisecond}}), checker.Unknown, "out of time")
	want(t, explore.Spec(t.Context(), huge, explore.Options{NoSymmetry: true, Limits: checker.Limits{Memory: 20 << 20}}), checker.Unknown, "out of memory")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var progress explore.Progress
	want(t, explore.Spec(ctx, huge, explore.Options{NoSymmetry: true, Progress: func(p explore.Progress) { progress = p; cancel() }}), checker.Unknown, "interrupted")
	if progress.States == 0 || progress.Depth == 0 {
		t.Errorf("progress was %+v", progress)
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	spec := twophase.Spec(twophase.Bounds{Managers: 6})
	var result checker.Result
	allocations := testing.AllocsPerRun(1, func() { result = explore.Spec(t.Context(), spec, explore.Options{Workers: 1, NoSymmetry: true}) })
	if result.Transitions < 250_000 || allocations > 1000 {
		t.Errorf("%d steps took %.0f allocations", result.Transitions, allocations)
	}
}
