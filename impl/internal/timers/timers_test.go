package timers_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
)

func TestTimersFireOnceInOrderAndNeverEarly(t *testing.T) {
	var set timers.Set[string]
	set.Update([]core.Timer[string]{
		{ID: "moved", After: time.Second}, {ID: "stopped", After: time.Second}, {ID: "kept", After: 4 * time.Second},
		{ID: "moved", After: 8 * time.Second}, {ID: "stopped"}, {ID: "never set"},
	}, time.Minute, rand.New(rand.NewPCG(1, 2)))
	var fired []string
	for now, want := range []int{63: 0, 64: 0, 65: 1, 66: 1, 67: 1, 68: 1, 69: -1, 70: 2} {
		set.Fire(time.Duration(now)*time.Second, func(id string) { fired = append(fired, id) })
		if want >= 0 && len(fired) != want {
			t.Fatalf("at %d s, %q have fired", now, fired)
		}
	}
	if !slices.Equal(fired, []string{"kept", "moved"}) || set.Deadline() != timers.Never {
		t.Errorf("%q fired, and the next is at %v", fired, set.Deadline())
	}
}
