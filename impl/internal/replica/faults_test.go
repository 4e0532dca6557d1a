package replica

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

// storm runs a workload under a mix of faults that the seed draws, and then heals everything.
func storm(t *testing.T, seed uint64) *world {
	w := newWorld(t, seed, []string{"a", "b", "c", "d", "e"}[:[]int{1, 2, 3, 3, 3, 5}[seed%6]]...)
	w.mayOverlap = w.rand.IntN(4) == 0
	w.loss = []float64{0, 0.02, 0.2}[w.rand.IntN(3)]
	w.delay = []time.Duration{2, 30, 300}[w.rand.IntN(3)] * time.Millisecond
	for range 300 {
		if w.rand.IntN(6) == 0 {
			w.fault(w.members[w.rand.IntN(len(w.members))])
		}
		w.work()
		w.run(time.Duration(w.rand.Int64N(int64(timeout / 4))))
	}
	w.heal()
	w.await("all members to agree", 30*timeout, w.settled)
	w.write(1)
	w.await("all members to agree", timeout, w.settled)
	for _, m := range w.members {
		if m.reload(); errors.Is(m.stopped, ErrLostData) {
			t.Errorf("%s was wrongly stopped: %v", m.name, m.stopped)
		}
	}
	return w
}

func (w *world) work() {
	for _, m := range w.members {
		if m.awake() && m.leading {
			m.do(func(r *Replica) {
				for range w.rand.IntN(4) {
					if err := errors.Join(m.read(), r.Propose(w.proposal())); (err == nil) != m.leading {
						w.t.Fatalf("%s: %v; leading: %t", m.name, err, m.leading)
					}
				}
			})
		}
	}
}

func (w *world) fault(m *member) {
	leader := w.leader()
	if leader != nil && w.rand.IntN(3) == 0 {
		m = leader
	}
	switch w.rand.IntN(13) {
	case 0:
		m.crash()
		w.announceDown(m)
	case 1:
		m.disk.cutAfter = 1 + w.rand.IntN(6)
	case 2:
		m.pausedUntil = w.now + time.Duration(w.rand.Int64N(int64(3*timeout)))
	case 3:
		if w.isolate(m); w.mayOverlap {
			w.announceDown(m)
		}
	case 4:
		w.cut[[2]string{m.name, w.members[w.rand.IntN(len(w.members))].name}] = true
	case 5:
		for _, m := range w.members {
			m.crash()
			m.start()
		}
	case 6:
		if leader != nil {
			leader.do(func(r *Replica) { r.Resign() })
		}
	case 7:
		if leader != nil {
			fresh := w.add(fmt.Sprint("new", len(w.members)))
			leader.do(func(r *Replica) { _ = r.Replace(m.name, fresh.name) }) // it may well be refused
		}
	case 8, 9:
		clear(w.cut)
	default:
		w.restartAll()
	}
}

func (w *world) announceDown(dead *member) {
	for _, m := range w.others(dead) {
		if m.awake() {
			m.do(func(r *Replica) { r.PeerDown(dead.name) })
		}
	}
}

func (w *world) restartAll() {
	for _, m := range w.members {
		if m.replica == nil {
			m.start()
		}
	}
}

func (w *world) heal() {
	clear(w.cut)
	w.loss, w.delay = 0, time.Millisecond
	for _, m := range w.members {
		m.disk.cutAfter = 0
	}
	w.restartAll()
	w.run(4 * timeout)
}

// settled reports whether no replacement is under way, and every member has applied everything.
func (w *world) settled() bool {
	leader := w.leader()
	return leader != nil && !slices.ContainsFunc(leader.replica.Members(), func(m Member) bool {
		return !m.Voter || m.Replaces != "" || int(w.member(m.Name).applied) != len(w.history)
	})
}

func TestStorms(t *testing.T) {
	seeds := uint64(36)
	if os.Getenv("HANDOFF_LONG") == "1" {
		seeds = 1000
	}
	var applied, reads, restores, leads, retired int
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := storm(t, seed)
			applied, reads, restores, leads = applied+len(w.history), reads+w.reads, restores+w.restores, leads+w.leads
			retired += len(w.leader().replica.log.roster.Retired)
		})
	}
	t.Logf("%d proposals, %d reads, %d snapshots, %d leaders, %d members replaced", applied, reads, restores, leads, retired)
	if min(applied, reads, restores, leads, retired) == 0 {
		t.Error("the storms left something untried")
	}
}

func TestSameSeedSameRun(t *testing.T) {
	for seed := range uint64(2) {
		if first, second := storm(t, seed+2), storm(t, seed+2); first.trace != second.trace {
			t.Errorf("seed %d gave two runs", seed+2)
		}
	}
}
