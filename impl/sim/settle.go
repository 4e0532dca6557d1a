package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// patience is how long a healed cluster has for each of the things that it must finish. A leader that
// loses half of its messages may stay in office, and then all progress is a matter of luck.
func (w *world) patience() time.Duration {
	if slices.ContainsFunc(w.faults, func(f *fault) bool { return f.Do == Loss }) {
		return time.Hour
	}
	return 5 * time.Minute
}

// settle heals a quorum of each group, and requires that all work ends. Then it makes some
// more calls, and reads every key.
func (w *world) settle() {
	w.heal()
	w.await(callsEnd, w.openCall)
	w.await(changesEnd, w.unfinishedChange)
	w.await(movesEnd, w.unfinishedMove)
	ready := map[string]bool{}
	w.await(membersReady, func() string { return w.unreadyMember(ready) })
	w.useAgain()
	audit := w.workload.Audit()
	w.await(tasksEnd, func() string { return w.unfinishedTask(&audit) })
	w.await(replicasAgree, w.disagreement)
}

// await lets time pass until nothing is pending.
func (w *world) await(rule string, pending func() string) {
	for began, pause := w.now, 10*time.Millisecond; w.runUntil(w.now + pause); pause = min(2*pause, time.Second) {
		what := pending()
		if what == "" {
			return
		} else if w.now-began > w.patience() {
			w.breaks(rule, "%v after the healing, %s", (w.now - w.Length.Duration()).Round(time.Second), what)
		}
	}
}

func (w *world) openCall() string {
	if len(w.open) == 0 {
		return ""
	}
	c := w.open[0]
	return fmt.Sprintf("%s's call to %v is still open; it began at %v", c.client.name, c.Call, c.since.Round(time.Millisecond))
}

// ask has the operator make some calls, and returns their results. That of a
// call which was refused is nil.
func (w *world) ask(wishes ...workload.Call) [][]byte {
	results := make([][]byte, len(wishes))
	var begin func(i int)
	begin = func(i int) {
		w.operator.call(wishes[i], 0, func(result []byte, err error) {
			if results[i] = result; errors.Is(err, errClosed) {
				begin(i)
			} else if err != nil {
				results[i] = nil
			}
		})
	}
	for i := range wishes {
		w.operator.post(0, func() { begin(i) })
	}
	w.await(callsEnd, w.openCall)
	return results
}

// useAgain makes calls until a dozen have been on keys.
func (w *world) useAgain() {
	for onKeys := 0; onKeys < 12 && w.going(); {
		wish := w.workload.Next()
		if w.ask(wish); wish.Kind.OnKey() {
			onKeys++
		}
	}
}

func (w *world) status() api.Status {
	status, _ := wire.Decode[api.Status](w.ask(workload.Call{Kind: workload.Status})[0])
	return status
}

// unfinishedChange requires that each group is back at the size that it began with, unless it waits
// for a newcomer that is not healed. It replaces any member that is destroyed and has no successor.
func (w *world) unfinishedChange() string {
	groups := w.directory.Groups()
	for _, listing := range w.directory.Members {
		group, p := groups[listing.Group], w.process(listing.Name)
		waits := slices.ContainsFunc(group, func(l wire.Listing) bool { return l.Replaces != "" && !w.removed(l.Replaces) && w.unhealed(l.Name) })
		switch {
		case listing.Removed:
		case p.destroyed() && !w.departing(p):
			w.replace(p)
			return listing.Name + " is destroyed, and still a member"
		case len(group) != w.founders(listing.Group) && !waits:
			return fmt.Sprintf("%s has %d members, and began with %d", listing.Group, len(group), w.founders(listing.Group))
		}
	}
	return ""
}

func (w *world) unhealed(name string) bool { return w.process(name).victim && !w.removed(name) }

func (w *world) unfinishedMove() string {
	status := w.status()
	w.Moves = 0
	for _, shard := range status.Shards {
		if shard.Move != nil {
			return fmt.Sprintf("%s is still moving from %s to %s", shard.ID, shard.Owner, shard.Move.To)
		} else if slices.Contains(status.Draining, shard.Owner) {
			return fmt.Sprintf("%s is still on %s, which is being drained", shard.ID, shard.Owner)
		}
		w.Moves += int64(shard.Epoch) - 1
	}
	return ""
}

// unreadyMember notes those that are ready. They need not all be so at once, as the leader of the
// masters may still lose messages.
func (w *world) unreadyMember(ready map[string]bool) (what string) {
	for _, m := range w.status().Members {
		if ready[m.Name] = ready[m.Name] || m.State == api.Ready; !ready[m.Name] && !w.unhealed(m.Name) && !m.Leaving {
			what = fmt.Sprintf("%s is %s", m.Name, m.State)
		}
	}
	return what
}

// unfinishedTask makes the calls of an audit, and leaves in it those that are to be made again.
func (w *world) unfinishedTask(audit *[]workload.Call) (what string) {
	wishes := *audit
	*audit = nil
	for i, result := range w.ask(wishes...) {
		if wishes[i].Kind != workload.GetTask || result == nil {
			continue
		}
		if task, _ := wire.Decode[api.Task](result); !task.Status.Final() && (task.Node == "" || !w.unhealed(task.Node)) {
			*audit, what = append(*audit, wishes[i]), fmt.Sprintf("%s is %s on %q", task.ID, task.Status, task.Node)
		}
	}
	return what
}

// disagreement compares the healed members of each group.
func (w *world) disagreement() string {
	first := map[string]*process{}
	for _, listing := range w.directory.Members {
		p := w.process(listing.Name)
		if p.victim || w.departing(p) {
			continue
		}
		switch other := first[listing.Group]; {
		case p.base == nil:
			return p.name + " is down"
		case other == nil:
			first[listing.Group] = p
		case p.base.Replica.Status().Applied != other.base.Replica.Status().Applied:
			return fmt.Sprintf("%s and %s have not applied the same entries", other.name, p.name)
		default:
			w.compare(other, p)
		}
	}
	return ""
}

func (w *world) compare(a, b *process) {
	ours, theirs := a.state(), b.state()
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(ours)), slices.Sorted(maps.Keys(theirs))) {
		if ours[key] != theirs[key] {
			w.breaks(replicasAgree, "%s and %s have applied the same entries, but differ on the item %q", a.name, b.name, key)
		}
	}
}

func (p *process) state() map[string]string {
	state := map[string]string{}
	for key, value := range p.base.Scan(storage.StatePrefix, "") {
		state[key] = "=" + string(value)
	}
	return state
}
