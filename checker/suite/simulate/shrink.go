package simulate

import (
	"context"
	"encoding/json"
	"flag"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/impl/sim"
)

// shrink has rapid draw a seed's schedule again, and make it as small as it can while it still
// fails. It tries o.Shrink schedules at most, so the same seed always ends the same.
func (o *Options) shrink(ctx context.Context, seed uint64, fails func(sim.Schedule) bool) sim.Schedule {
	smallest, tries := o.draw(seed), o.Shrink
	failed := map[string]bool{key(smallest): true}
	check(rapidSeed(seed), func(t *rapid.T) {
		schedule := o.schedules(seed).Draw(t, "schedule")
		if _, tried := failed[key(schedule)]; !tried && near(schedule, smallest) {
			if tries--; tries < 0 || ctx.Err() != nil {
				runtime.Goexit()
			}
			if failed[key(schedule)] = fails(schedule); failed[key(schedule)] {
				smallest = schedule
			}
		}
		if key(schedule) == key(smallest) {
			t.FailNow()
		}
	})
	return smallest
}

func key(schedule sim.Schedule) string {
	text, _ := json.Marshal(schedule) // it holds only numbers and strings
	return string(text)
}

// near reports whether a schedule only lacks some steps of another, or differs in one step or in its
// shape. rapid also offers schedules that are cut in the middle of a draw, which are not worth a run.
func near(s, other sim.Schedule) bool {
	novel := 0
	for _, step := range s.Steps {
		if !slices.Contains(other.Steps, step) {
			novel++
		}
	}
	if s.Shape != other.Shape {
		novel++
	}
	return novel == 0 && len(s.Steps) <= len(other.Steps) || novel == 1 && len(s.Steps) == len(other.Steps)
}

var rapidFlags sync.Mutex

// check runs rapid.Check, in a test or not, until it ends or the property ends its goroutine.
// rapid takes its settings only from flags, and asks package testing for one.
func check(seed uint64, property func(*rapid.T)) {
	rapidFlags.Lock()
	defer rapidFlags.Unlock()
	if testing.Init(); !flag.Parsed() {
		_ = flag.CommandLine.Parse(nil)
	}
	for name, value := range map[string]string{
		"rapid.seed": strconv.FormatUint(seed, 10), "rapid.checks": "5", "rapid.nofailfile": "true", "rapid.shrinktime": "24h",
	} {
		before := flag.Lookup(name).Value.String()
		_ = flag.Set(name, value)
		defer func() { _ = flag.Set(name, before) }()
	}
	var checking sync.WaitGroup
	checking.Go(func() { rapid.Check(silent{}, property) })
	checking.Wait()
}

// silent is the test that rapid reports to. The first report ends the check.
type silent struct{ rapid.TB }

func (silent) Name() string          { return "handoff-sim" }
func (silent) Helper()               {}
func (silent) Failed() bool          { return false }
func (silent) Logf(string, ...any)   {}
func (silent) Errorf(string, ...any) { runtime.Goexit() }
