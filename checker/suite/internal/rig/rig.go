// Package rig stands in for the server around a core: its replicated log, its timers and its crashes.
package rig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/model"
)

// Log holds the entries that a party's leader has proposed and that are not yet committed.
// Replication is trusted: entries commit in order, and a change of leader loses some tail of them.
type Log[E any] []E

// LogSteps returns the steps of a replicated party: a commit, and the two ends of a change of leader.
// Any shorter tail can be lost by committing some entries first.
//
// restart replaces the core by a new one made from the store, and reelect has the same core follow
// and then lead. The former is given the entries that are lost.
func LogSteps[E, M any](log *Log[E], apply func(E, *world.Out[M]), restart func([]E, *world.Out[M]), reelect func(*world.Out[M])) []world.Step[M] {
	steps := []world.Step[M]{{Name: "crashes, and loses what it proposed", Kind: world.Crash, Do: func(out *world.Out[M]) {
		lost := *log
		*log = nil
		restart(lost, out)
	}}}
	if len(*log) == 0 {
		return steps
	}
	return append(steps,
		world.Step[M]{Name: "changes leader, and keeps what it proposed", Kind: world.Crash, Do: reelect},
		world.Step[M]{Name: fmt.Sprint("commits ", (*log)[0]), Kind: world.Prompt, Do: func(out *world.Out[M]) {
			entry := (*log)[0]
			*log = (*log)[1:]
			apply(entry, out)
		}})
}

// Timers are the timers that are set. How long they run is ignored: any of them may fire next.
type Timers[ID comparable] map[ID]struct{}

// Update sets and stops timers as a core asks.
func (t *Timers[ID]) Update(changes []core.Timer[ID]) {
	for _, change := range changes {
		if *t == nil {
			*t = Timers[ID]{}
		}
		if (*t)[change.ID] = struct{}{}; change.After == 0 {
			delete(*t, change.ID)
		}
	}
}

// TimerSteps returns a step for each timer that is set.
func TimerSteps[ID comparable, M any](timers Timers[ID], fire func(ID, *world.Out[M])) []world.Step[M] {
	var steps []world.Step[M]
	for id := range timers {
		steps = append(steps, world.Step[M]{Name: fmt.Sprintf("times out on %v", id), Kind: world.Timer, Do: func(out *world.Out[M]) {
			delete(timers, id)
			fire(id, out)
		}})
	}
	slices.SortFunc(steps, func(a, b world.Step[M]) int { return strings.Compare(a.Name, b.Name) })
	return steps
}

// Record hands on the steps that a core recorded, in the order that drivers must keep.
func Record[E, CoreMessage, M any, ID comparable](fx *core.Effects[E, CoreMessage, ID], out *world.Out[M]) {
	out.Record(fx.Committed...)
	out.Record(fx.Local...)
}

// Budgets makes a budget of each field in a struct of bounds.
func Budgets[B any](bounds B) map[string]int {
	list, _ := model.ListBounds(bounds) // the suite has validated them
	budgets := map[string]int{}
	for _, bound := range list {
		budgets[bound.Name] = bound.Value
	}
	return budgets
}
