package replica

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

// trio returns a group of three that has a leader and has committed a write.
func trio(t testing.TB, seed uint64) (w *world, leader, b, c *member) {
	w = newWorld(t, seed, "a", "b", "c")
	w.write(1)
	w.run(timeout / 2)
	followers := w.others(w.leader())
	return w, w.leader(), followers[0], followers[1]
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func TestNewGroupElectsAtOnce(t *testing.T) {
	for _, founders := range [][]string{{"a"}, {"a", "b"}, {"a", "b", "c"}} {
		w := newWorld(t, 1, founders...)
		w.await("a leader", 100*time.Millisecond, func() bool { return w.leader() != nil })
	}
}

func TestGroupWaitsForAllFounders(t *testing.T) {
	w := newWorld(t, 1, "a", "b", "c")
	w.member("c").crash()
	w.run(5 * timeout)
	if status := w.member("a").replica.Status(); status.Term != 0 || !slices.Contains(status.Awaited, "c") {
		t.Fatalf("without c: %+v", status)
	}
	w.restartAll()
	w.write(1)
}

func TestFailoverAfterRefusedConnection(t *testing.T) {
	for seed := range uint64(20) {
		w, leader, b, c := trio(t, seed)
		if seed%2 == 1 { // the first in turn lacks an entry, and cannot win
			w.cut[[2]string{leader.name, b.name}] = true
			w.write(1)
		}
		leader.crash()
		w.run(5 * time.Millisecond)
		b.do(func(r *Replica) { r.PeerDown(leader.name) })
		w.run(time.Duration(seed) * time.Millisecond / 2)
		c.do(func(r *Replica) { r.PeerDown(leader.name) })
		w.await("a new leader", 50*time.Millisecond, func() bool { return w.leader() != nil })
	}
}

func TestFailoverAfterSilence(t *testing.T) {
	for seed := range uint64(10) {
		w, leader, b, c := trio(t, seed)
		w.isolate(leader)
		w.await("the lease to lapse", timeout*4/5, func() bool { return !leader.leading })
		w.await("a new leader", timeout*3/2, func() bool { return b.leading || c.leading })
	}
}

func TestPausedLeaderFollowsBeforeAnyInput(t *testing.T) {
	w, leader, _, _ := trio(t, 1)
	w.now += timeout * 4 / 5
	leader.do(func(r *Replica) { wantError(t, r.Propose(nil), ErrNotLeader) })
	w.await("the lease to be renewed", timeout/10, func() bool { return leader.leading })
}

func TestLeaseCountsFromSending(t *testing.T) {
	w, leader, _, _ := trio(t, 1)
	w.await("answers to a heartbeat", timeout, func() bool { return len(w.inFlight) > 0 && w.inFlight[0].to == leader.name })
	leader.pausedUntil = w.now + timeout*9/10
	w.run(timeout * 9 / 10)
	if leader.leading {
		t.Fatal("old answers renewed the lease")
	}
}

func TestRestartedFollowerHelpsNoRival(t *testing.T) {
	w, leader, b, c := trio(t, 1)
	w.cut[[2]string{leader.name, c.name}] = true
	w.run(3 * timeout)
	w.isolate(leader)
	b.crash()
	b.start()
	c.replica.hurry("")
	w.run(timeout * 9 / 10)
	if b.leading || c.leading {
		t.Fatal("a rival was elected within the election time-out")
	}
}

func TestDeposedLeaderServesNoRead(t *testing.T) {
	w, leader, b, c := trio(t, 1)
	w.mayOverlap = true
	w.isolate(leader)
	w.run(5 * time.Millisecond)
	w.announceDown(leader)
	w.await("a rival", timeout/10, func() bool { return b.leading || c.leading })
	leader.do(func(*Replica) { w.check(leader.read()) })
	w.heal()
	if w.reads != 0 {
		t.Fatal("the read was served")
	}
}

func TestResign(t *testing.T) {
	w, leader, b, c := trio(t, 1)
	leader.do(func(r *Replica) {
		w.check(r.Propose(w.proposal()))
		if !r.Resign() || leader.leading {
			t.Fatal("it still leads")
		}
	})
	w.await("a successor with the last proposal", 50*time.Millisecond, func() bool {
		return (b.leading || c.leading) && len(w.history) == 2 && leader.replica.Leader() == w.leader().name
	})
}

func TestLateCallToSuccessorIsVoid(t *testing.T) {
	w, leader, _, _ := trio(t, 1)
	var call packet
	w.tap = func(p packet) bool {
		if raftMessage(p.message).GetType() != raftpb.MsgTimeoutNow {
			return true
		}
		call = p
		return false
	}
	leader.do(func(r *Replica) { r.Resign() })
	next := w.awaitLeader()
	w.tap = nil
	w.run(timeout / 10)
	w.send(call)
	w.run(timeout)
	if w.leader() != next {
		t.Fatal("the late call deposed the leader")
	}
}

func TestOneRoundSharesEntrySyncAndHeartbeat(t *testing.T) {
	w, leader, _, _ := trio(t, 1)
	syncs, commit := leader.disk.syncs, leader.replica.Status().Commit
	sent := map[raftpb.MessageType]int{}
	w.tap = func(p packet) bool {
		if leader.disk.syncs == syncs {
			sent[raftMessage(p.message).GetType()]++
		}
		return true
	}
	leader.do(func(r *Replica) {
		for range 100 {
			w.check(errors.Join(r.Propose(w.proposal()), leader.read()))
		}
	})
	if diff := cmp.Diff(map[raftpb.MessageType]int{raftpb.MsgApp: 2, raftpb.MsgHeartbeat: 2}, sent); diff != "" {
		t.Errorf("sent before the sync: %s", diff)
	}
	w.run(timeout)
	got := []int{len(w.history), w.reads, leader.disk.syncs - syncs, int(leader.replica.Status().Commit - commit)}
	if diff := cmp.Diff([]int{101, 100, 1, 1}, got); diff != "" {
		t.Errorf("proposals, reads, syncs and entries: %s", diff)
	}
}

func TestCallbacksMayProposeAndChangeMembers(t *testing.T) {
	w := newWorld(t, 1, "a")
	leader := w.awaitLeader()
	leader.onApply = func() {
		if len(w.history) < 5 {
			w.check(errors.Join(leader.replica.Propose(nil), leader.read(), leader.replica.Add("b")))
		}
	}
	leader.do(func(r *Replica) { w.check(r.Propose(nil)) })
	if len(w.history) != 5 || w.reads != 4 || len(leader.replica.Members()) != 2 {
		t.Fatalf("one Flush gave %d proposals, %d reads and %v", len(w.history), w.reads, leader.replica.Members())
	}
}

func TestLimits(t *testing.T) {
	w, leader, b, _ := trio(t, 1)
	wantError(t, b.replica.Propose(nil), ErrNotLeader)
	wantError(t, b.read(), ErrNotLeader)
	large := make([]byte, MaxProposal+1)
	wantError(t, leader.replica.Propose(large), ErrTooLarge)
	leader.do(func(r *Replica) { w.check(r.Propose(large[1:])) })
	w.await("the largest proposal", timeout, func() bool { return b.applied == 2 })

	for range MaxUncommitted/MaxProposal - 1 {
		w.check(leader.replica.Propose(large[1:]))
	}
	wantError(t, leader.replica.Propose(large[1:]), ErrBusy)
	for range MaxReads {
		w.check(leader.read())
	}
	wantError(t, leader.read(), ErrBusy)
}

func TestLogStaysBounded(t *testing.T) {
	for _, limits := range []Config{{LogEntries: 8, LogBytes: 1 << 20}, {LogEntries: 1 << 20, LogBytes: 200}} {
		w := newWorld(t, 1)
		w.config.LogEntries, w.config.LogBytes, w.founders = limits.LogEntries, limits.LogBytes, []string{"a"}
		a := w.add("a")
		w.write(100)
		stored := 0
		for range a.disk.Scan(span(logPrefix)) {
			stored++
		}
		if status := a.replica.Status(); stored != status.LogEntries || stored > 10 {
			t.Errorf("%d entries are stored: %+v", stored, status)
		}
	}
}

// leaveBehind crashes a follower and writes until it needs a snapshot.
func (w *world) leaveBehind(m *member) {
	m.crash()
	w.announceDown(m)
	w.write(30)
}

func TestSnapshotSurvivesACrashAtEveryCommit(t *testing.T) {
	local := []byte("local")
	for cut := 1; ; cut++ {
		w, _, b, _ := trio(t, 1)
		b.disk.Set(local, local)
		w.check(b.disk.Commit(true))
		w.leaveBehind(b)
		b.start()
		b.disk.cutAfter = cut
		w.await("a crash or a snapshot", timeout, func() bool { return b.replica == nil || w.restores > 0 })
		if b.replica != nil {
			return
		}
		b.disk.cutAfter = 1 + cut%3 // and again while it recovers
		b.start()
		w.heal()
		w.await("it to catch up", 10*timeout, w.settled)
		if _, found := b.disk.Get(local); !found {
			t.Fatal("the snapshot deleted local data")
		}
	}
}

func TestSnapshotIsSentInBoundedChunksUnderLossAndWrites(t *testing.T) {
	w, leader, b, _ := trio(t, 1)
	w.leaveBehind(b)
	leader.do(func(r *Replica) { w.check(r.Propose(bytes.Repeat([]byte("x"), 5000))) })
	w.write(1)
	chunks := 0
	w.tap = func(p packet) bool {
		if p.message[0] != kindChunk {
			return true
		}
		if len(p.message) > 2*w.config.ChunkBytes || len(leader.replica.office.streams[0].window) > streamWindow {
			t.Fatalf("a chunk of %d bytes, or too many", len(p.message))
		}
		chunks++
		return chunks%10 != 0
	}
	b.start()
	for i := 0; w.restores == 0 && i < 100; i++ {
		w.write(1)
		w.run(timeout / 10)
	}
	w.await("it to catch up", timeout, w.settled)
	if w.restores != 1 || chunks < 5000/w.config.ChunkBytes {
		t.Fatalf("it took %d snapshots and %d chunks", w.restores, chunks)
	}
}

func TestFailedDiskStopsTheMember(t *testing.T) {
	w, leader, _, _ := trio(t, 1)
	leader.do(func(r *Replica) {
		w.check(r.Propose(w.proposal()))
		leader.disk.Fail(errPowerCut)
	})
	wantError(t, leader.stopped, errPowerCut)
}

func TestNewRefuses(t *testing.T) {
	_, leader, _, _ := trio(t, 1)
	for want, config := range map[string]Config{
		"belongs to member":      {Group: "g", Name: "z", Store: leader.store},
		"not among the founders": {Name: "z", Founders: []string{"a"}},
		"used before":            {Name: "a", Founders: []string{"a", "a"}},
		"bytes of UTF-8":         {},
		"at least 10ms":          {Name: "a", ElectionTimeout: time.Millisecond},
	} {
		if config.Rand = leader.rand; config.Store == nil {
			config.Store = storage.NewBuffer(storage.NewMemory())
		}
		if _, err := New(config, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLeadWaitsForItsOwnEarlierProposals(t *testing.T) {
	w, leader, _, _ := trio(t, 1)
	w.tap = func(p packet) bool { return raftMessage(p.message).GetType() != raftpb.MsgApp }
	leader.do(func(r *Replica) { w.check(r.Propose(w.proposal())) })
	w.now += timeout * 4 / 5
	w.run(timeout)
	if leader.leading {
		t.Fatal("it leads again while a proposal is in doubt")
	}
	w.tap = nil
	w.await("it to lead", timeout, func() bool { return leader.leading && leader.applied == 2 })
}

func TestEntriesGoOnceEveryMemberHoldsThem(t *testing.T) {
	w, _, b, _ := trio(t, 1)
	for _, m := range w.members {
		m.replica.config.LogEntries = 1000
	}
	write := func() (most int) {
		for range 3 * spentBytes / packBytes {
			w.awaitLeader().do(func(r *Replica) { w.check(r.Propose(make([]byte, packBytes))) })
			w.run(timeout / 10)
		}
		for _, m := range w.members {
			if m.replica != nil {
				most = max(most, m.replica.Status().LogBytes)
			}
		}
		return most
	}
	if kept := write(); kept > spentBytes+2*packBytes {
		t.Errorf("a member keeps %d bytes that all hold", kept)
	}
	b.crash()
	if kept := write(); kept < 3*spentBytes {
		t.Errorf("only %d bytes are kept for a member that is down", kept)
	}
}
