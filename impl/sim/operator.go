package sim

import (
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// orders gives the operator's call for each kind of work.
var orders = map[Kind]workload.Kind{
	Calls: workload.Status, Move: workload.Move, Abort: workload.AbortMove, Drain: workload.Drain, AddGroup: workload.AddGroup, Replace: workload.Replace,
}

// work has the clients make their calls, and the operator give its order.
func (w *world) work(step Step, targets []*process) {
	random := w.random("calls", step.At)
	for range step.Amount {
		c := w.clients[random.IntN(len(w.clients))]
		c.post(upTo(random, step.For.Duration()), c.callAtRandom)
	}
	if step.Amount > 0 {
		w.tell("clients make %d calls in %v%s", step.Amount, step.For, step.occasion())
	}
	switch {
	case step.Do == Replace && step.Group != "" && len(targets) > 0 && targets[0].isMember():
		if w.workload.MayReplace(targets[0].self.Member) {
			w.replace(targets[0])
		}
	case step.Do == Drain:
		w.operate(0, workload.Drain, step)
		w.operate(step.For.Duration(), workload.StopDraining, Step{})
	case step.Do != Calls:
		w.operate(0, orders[step.Do], step)
	}
}

// operate looks at the status, and gives an order of some kind if one makes sense.
func (w *world) operate(after time.Duration, kind workload.Kind, step Step) {
	c := w.operator
	c.post(after, func() {
		if w.healed {
			return
		}
		c.call(workload.Call{Kind: workload.Status}, 0, func(result []byte, err error) {
			status, _ := caller.Answer[api.Status](result, err)
			if wish, sensible := w.workload.Order(kind, status); sensible {
				w.tell("the operator orders: %v%s", wish, step.occasion())
				w.give(wish)
			}
		})
	})
}

// give gives an order, in a turn of the operator.
func (w *world) give(wish workload.Call) {
	for i, m := range wish.Members {
		wish.Members[i] = newMember(m.Name, m.Group)
	}
	w.operator.call(wish, 0, func([]byte, error) {})
}

// replace has the operator replace a member, whatever else is under way.
func (w *world) replace(p *process) {
	wish := w.workload.Replacement(p.self.Member)
	w.operator.post(0, func() {
		w.tell("the operator orders: %v", wish)
		w.give(wish)
	})
}

// bundleAgain brings the operator's folder in line with the directory, and starts the members that
// are new in it.
func (w *world) bundleAgain() {
	for _, listing := range w.directory.Members {
		if w.cluster.Find(listing.Name) == nil {
			w.Joins++
			w.enrol(listing.Replaces == "", listing.Member)
		}
		w.cluster.Find(listing.Name).Removed = listing.Removed
	}
	for _, c := range slices.Concat(w.clients, []*client{w.operator}) {
		c.post(0, c.reopenIfStale)
	}
}
