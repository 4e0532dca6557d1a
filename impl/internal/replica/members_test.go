package replica

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func (w *world) awaitVoters(limit time.Duration, names ...string) {
	w.t.Helper()
	slices.Sort(names)
	w.await("the new members", limit, func() bool {
		return w.settled() && slices.Equal(slices.Sorted(slices.Values(w.leader().replica.log.roster.voters())), names)
	})
}

func TestLearnerOfIdleGroupIsPromotedPromptly(t *testing.T) {
	w, leader, b, c := trio(t, 1)
	w.leaveBehind(c)
	w.run(10 * timeout)
	if members := w.add("d").replica.Members(); members != nil {
		t.Fatalf("a new member knows %v", members)
	}
	replace := func(r *Replica) { w.check(errors.Join(r.Replace(c.name, "d"), r.Replace(c.name, "d"))) }
	leader.do(replace)
	w.awaitVoters(timeout/4, leader.name, b.name, "d")
	leader.do(replace)
	leader.crash()
	w.write(1)
}

func TestReplacementOutlivesLeaderAndCanBeOverridden(t *testing.T) {
	for _, byLearnersName := range []bool{false, true} {
		w, leader, b, c := trio(t, 1)
		leader.do(func(r *Replica) {
			w.check(r.Replace(c.name, "absent"))
			wantError(t, r.Add("other"), ErrBusy)
		})
		w.run(3 * timeout)
		old := map[bool]string{false: c.name, true: "absent"}[byLearnersName]
		leader.do(func(r *Replica) { w.check(r.Replace(old, "d")) })
		w.run(timeout)
		leader.crash()
		w.awaitLeader()
		leader.start()
		w.add("d")
		w.awaitVoters(3*timeout, leader.name, b.name, "d")
	}
}

func TestLeaderCanBeReplaced(t *testing.T) {
	w := newWorld(t, 1, "a")
	w.write(3)
	w.add("b")
	w.leader().do(func(r *Replica) { w.check(r.Replace("a", "b")) })
	w.awaitVoters(timeout, "b")
	w.member("a").crash()
	w.write(1)
}

func TestAddAndRemove(t *testing.T) {
	w, leader, b, c := trio(t, 1)
	w.add("d")
	leader.do(func(r *Replica) { w.check(r.Add("d")) })
	w.awaitVoters(timeout, "a", "b", "c", "d")
	leader.do(func(r *Replica) { w.check(r.Remove(c.name)) })
	w.awaitVoters(timeout, leader.name, b.name, "d")
	b.crash()
	w.run(2 * timeout)
	for what, err := range map[string]error{
		"reusing a name":       leader.replica.Add(c.name),
		"replacing a stranger": leader.replica.Replace("z", "y"),
		"replacing by a voter": leader.replica.Replace(b.name, "d"),
		"removing a stranger":  leader.replica.Remove("z"),
		"removing the quorum":  leader.replica.Remove("d"),
	} {
		if err == nil {
			t.Errorf("%s was allowed", what)
		}
	}
}

func TestEmptiedMemberIsStopped(t *testing.T) {
	w, leader, b, c := trio(t, 1)
	d := w.add("d")
	e := w.add("e")
	leader.do(func(r *Replica) { w.check(r.Add("d")) })
	w.awaitVoters(timeout, "a", "b", "c", "d")
	leader.do(func(r *Replica) { w.check(r.Add("e")) })
	w.awaitVoters(timeout, "a", "b", "c", "d", "e")
	for _, m := range []*member{leader, d} { // a founder, and one that joined
		w.awaitLeader()
		m.wipe()
		m.start()
		w.await("it to stop", 3*timeout, func() bool { return m.replica == nil })
		wantError(t, m.stopped, ErrLostData)
	}
	w.write(1)
	if err := errors.Join(b.stopped, c.stopped, e.stopped); err != nil {
		t.Fatal(err)
	}
}

func TestEmptiedMemberCannotElectOneThatLags(t *testing.T) {
	for _, emptyBoth := range []bool{false, true} {
		w, leader, b, c := trio(t, 1)
		c.crash()
		w.write(3)
		leader.crash()
		if b.wipe(); emptyBoth {
			c.wipe()
		}
		b.start()
		c.start()
		w.run(10 * timeout)
		if w.leader() != nil {
			t.Fatal("a leader was elected without the last writes")
		}
	}
}

func TestMemberRestoredFromACopyIsStopped(t *testing.T) {
	w, _, b, _ := trio(t, 1)
	backup := b.disk.View()
	w.write(3)
	w.run(timeout)
	b.wipe()
	for key, value := range backup.Scan(nil, nil) {
		b.disk.Set(key, value)
	}
	b.start()
	w.run(timeout)
	wantError(t, b.stopped, ErrLostData)
}

func TestChangeOfMembersIsNotForgotten(t *testing.T) {
	w := newWorld(t, 1, "a", "b")
	leader := w.awaitLeader()
	other := w.others(leader)[0]
	leader.do(func(r *Replica) { w.check(r.Remove(other.name)) })
	w.awaitVoters(timeout, leader.name)
	other.crash()
	leader.disk.Crash()
	leader.crash()
	leader.start()
	w.write(1)
}
