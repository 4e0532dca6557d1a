package sim

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func small(steps ...Step) Schedule {
	return Schedule{Length: 10_000, Shape: Shape{Masters: 3, Groups: 2, Replicas: 3, Shards: 2, Clients: 1, Keys: 2, Latency: 2}, Steps: steps}
}

// running returns a cluster that has run some steps up to a time.
func running(t *testing.T, until time.Duration, steps ...Step) *world {
	w := newWorld(t.Context(), small(steps...), Options{History: io.Discard})
	t.Cleanup(w.release)
	if !w.runUntil(until) {
		t.Fatal(w.Broken)
	}
	return w
}

// carry sends a hundred frames, and returns their numbers as they will arrive.
func carry(w *world, from, to string) (arrivals []byte) {
	receiver := w.named[to]
	receiver.inbox = nil
	for n := range byte(100) {
		w.named[from].Send(to, []byte{n})
	}
	for _, in := range receiver.inbox {
		arrivals = append(arrivals, in.frame[0])
	}
	return arrivals
}

func TestFaultsOfTheNetwork(t *testing.T) {
	describe := func(arrivals []byte) string {
		switch n := len(arrivals); {
		case n == 0:
			return "cut"
		case n < 100:
			return "lost"
		case n > 100:
			return "repeated"
		case !slices.IsSorted(arrivals):
			return "reordered"
		default:
			return "whole"
		}
	}
	for _, test := range []struct {
		kind            Kind
		far             string
		out, in, toPeer string
	}{
		{Partition, "", "cut", "cut", "cut"},
		{Partition, "g2", "cut", "cut", "whole"},
		{Deafness, "", "whole", "cut", "whole"},
		{Muteness, "", "cut", "whole", "cut"},
		{Stall, "", "whole", "whole", "cut"},
		{Loss, "", "lost", "lost", "lost"},
		{Duplication, "", "repeated", "repeated", "repeated"},
		{Delay, "", "reordered", "reordered", "reordered"},
		{Pause, "", "whole", "whole", "whole"},
	} {
		w := running(t, time.Second, Step{At: 500, Do: test.kind, Group: "g1", Seat: 1, Far: test.far, For: 5000, Amount: 50})
		got := []string{describe(carry(w, "n1", "n4")), describe(carry(w, "n4", "n1")), describe(carry(w, "n1", "n2")), describe(carry(w, "n2", "n4"))}
		if want := []string{test.out, test.in, test.toPeer, "whole"}; !slices.Equal(got, want) {
			t.Errorf("under %s with %q, the links are %q, want %q", test.kind, test.far, got, want)
		}
	}
}

func TestACrashMayLoseWhatIsNotSynced(t *testing.T) {
	p := running(t, time.Second).named["n1"]
	kept := map[bool]int{}
	for n := range byte(40) {
		synced, unsynced := []byte{9, n}, []byte{10, n}
		p.disk.Set(synced, nil)
		_ = p.disk.Commit(true)
		p.disk.Set(unsynced, nil)
		_ = p.disk.Commit(false)
		p.die()
		if _, found := p.disk.Get(synced); !found {
			t.Fatal("a synced write was lost")
		}
		_, found := p.disk.Get(unsynced)
		kept[found]++
	}
	if len(kept) != 2 {
		t.Errorf("an unsynced write was kept or not: %v", kept)
	}
}

func TestOnlyAQuorumIsHealed(t *testing.T) {
	w := running(t, 10*time.Second,
		Step{At: 5000, Do: Crash, Group: "g1", Seat: All, For: 9000},
		Step{At: 5000, Do: Destruction, Group: "g2", Seat: 2, For: 9000},
		Step{At: 6000, Do: Destruction, Group: "g2", Seat: 1, For: 9000},
		Step{At: 6000, Do: Pause, Group: Everyone, Seat: All, For: 9000},
	)
	if w.settle(); w.Broken != nil {
		t.Fatal(w.Broken)
	}
	idle := slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return p.program != nil && p.pauses == 0 })
	if got := names(idle); got != "m1 n1 n5" || !w.removed("n5") {
		t.Errorf("%s do not run, and the story is %v", got, w.Story)
	}
}

func TestALostQuorumIsNoticed(t *testing.T) {
	w := running(t, 10*time.Second)
	for _, name := range []string{"m1", "m2"} {
		w.named[name].suffer(Step{Do: Pause})
	}
	if w.settle(); w.Broken == nil || w.Broken.Rule != callsEnd {
		t.Errorf("got %v", w.Broken)
	}
}

func TestAStepWaitsForItsOccasion(t *testing.T) {
	w := running(t, 5*time.Second, Step{Do: Kill, On: "Fence", For: 9000}, Step{At: 2000, Do: Move})
	if last := w.Story[len(w.Story)-1]; last.At < 2*time.Second || !strings.HasSuffix(last.What, `on "Fence"`) {
		t.Errorf("the story is %v", w.Story)
	}
	if down := slices.DeleteFunc(w.present(Everyone), func(p *process) bool { return p.program != nil }); len(down) != 1 {
		t.Errorf("%q are down", names(down))
	}
}

func TestADriftingClockWakesOnTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.Map(rapid.Int64Range(0, int64(time.Hour)), func(n int64) time.Duration { return time.Duration(n) })
		c := clock{times.Draw(t, "since"), times.Draw(t, "base"), time.Duration(rapid.IntRange(-990, MaxDrift).Draw(t, "drift"))}
		reading := c.base + 1 + times.Draw(t, "wait")
		if when := c.when(reading); c.read(when) < reading || c.read(when-1) >= reading {
			t.Fatalf("it wakes at %v, and reads %v", when, c.read(when))
		}
	})
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for reason, step := range map[string]Step{
		`step 1: there is no kind "flood"`:      {Do: "flood"},
		"step 1: a fault needs a group":         {Do: Crash},
		"step 1: amount must be from -90 to 90": {Do: Drift, Group: "g1", Amount: 500},
		"step 1: at must be from 0 to 10000":    {Do: Calls, At: 10_001},
		"step 1: for must be from 0 to":         {Do: Calls, For: -1},
	} {
		if _, err := Run(t.Context(), small(step), Options{}); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %s", err, reason)
		}
	}
}
