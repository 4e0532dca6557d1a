package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
)

var masters = []string{"m1", "m2", "m3"}

// dataSet is values of up to 4 KiB, all in one shard of a group of three.
type dataSet struct {
	*trial
	keys int
}

const meanValue = 2 << 10

func (t *trial) openData(mebibytes int) dataSet {
	d := dataSet{t, mebibytes << 20 / meanValue}
	t.open(folder.Shape{Groups: 2, Shards: 1})
	t.time("fill", func() error { return inParallel(256, d.keys, d.write) })
	return d
}

func (d dataSet) write(caller, n int) error {
	return d.put(d.ctx, caller, keyName(n), randomValue(rand.N(2*meanValue)))
}

func (d dataSet) timeUnderWriters(name string, work func() error) {
	d.do(func() error {
		d.settle(d.servers())
		took, calls, err := d.underWriters(func(caller int) error { return d.write(caller, rand.N(d.keys)) }, work)
		d.note(name, inMilliseconds(took), milliseconds)
		d.note(name+"-stall", inMilliseconds(longest(calls)), milliseconds)
		return err
	})
}

func bigMove(t *trial, mebibytes int) {
	d := t.openData(mebibytes)
	d.timeUnderWriters("move", t.move)
	t.command("move", "move", "s0", "g1")
	t.do(func() error { return holds(t, d.keys) })
}

func bigRestart(t *trial, mebibytes int) {
	d, group := t.openData(mebibytes), []string{"n1", "n2", "n3"}
	t.noteMemory("node-memory", group...)
	t.time("restart", func() error { return cmp.Or(t.restart(group), d.write(0, 0)) })
	t.time("get-all", func() error {
		return inParallel(256, d.keys, func(caller, n int) error {
			_, err := t.get(t.ctx, caller, keyName(n))
			return err
		})
	})
	t.time("keys", func() error { return holds(t, d.keys) })
	t.command("keys", "keys", tableName)
}

// bigReplace has a new node catch up by snapshot, in an idle group and then in a busy one.
func bigReplace(t *trial, mebibytes int) {
	d := t.openData(mebibytes)
	t.time("idle", func() error { return t.replace("n3", "n7") })
	d.timeUnderWriters("busy", func() error { return t.replace("n2", "n8") })
}

// restart kills members all at once, and starts them again.
func (t *trial) restart(names []string) (err error) {
	for _, name := range names {
		t.members[name].kill()
	}
	for _, name := range names {
		err = cmp.Or(err, t.start(name))
	}
	return err
}

// replace returns once a new node of g1 has caught up, votes, and has taken an old one's place.
func (t *trial) replace(old, name string) error {
	m, err := t.enlist(name, "g1", false)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.admin.Replace(t.ctx, old, m), t.start(name)); err != nil {
		return err
	}
	return t.ready()
}

// tasks runs a real program, true, for each task.
func tasks(t *trial, count int) {
	t.open(folder.Shape{Groups: 1})
	t.time("run", func() error {
		err := inParallel(64, count, func(_, n int) error {
			_, err := t.admin.Submit(t.ctx, api.TaskSpec{ID: fmt.Sprint("task", n), Command: "true"})
			return err
		})
		return cmp.Or(err, inParallel(8, count, func(_, n int) error {
			task, err := t.admin.Wait(t.ctx, fmt.Sprint("task", n))
			if err == nil && task.Status != api.Finished {
				return fmt.Errorf("a task ended as %s: %+v", task.Status, task.Result)
			}
			return err
		}))
	})
	t.time("list", func() (err error) {
		listed := 0
		for _, err = range t.admin.Tasks(t.ctx) {
			listed++
		}
		return cmp.Or(err, expect("tasks", listed, count))
	})
	t.command("list", "task", "list")
	t.command("run", "task", "run", "true")
	t.noteMemory("master-memory", masters...)
	t.time("restart-masters", func() error { return cmp.Or(t.restart(masters), t.ready()) })
}

func tables(t *trial, count int) {
	t.open(folder.Shape{Groups: 1})
	createAndUse := func(_, n int) error {
		name := fmt.Sprint("table", n)
		return cmp.Or(t.admin.CreateTable(t.ctx, name), t.admin.Table(name).Put(t.ctx, "key", nil))
	}
	t.time("create-and-use", func() error { return inParallel(64, count, createAndUse) })
	t.time("one-more", func() error { return createAndUse(0, count) })
	t.time("list", func() error {
		schema, err := t.admin.Schema(t.ctx)
		return cmp.Or(err, expect("tables", len(schema.Tables), count+2))
	})
	t.command("list", "table", "list")
	t.command("create", "table", "create", "another")
	t.time("join", func() error {
		m, err := t.enlist("n4", "g2", true)
		if err != nil {
			return err
		}
		return cmp.Or(t.admin.AddGroup(t.ctx, []api.Member{m}), t.start(m.Name), t.ready())
	})
}

// nodes runs whole nodes, each a group of its own with its own store and connections, in one process.
func nodes(t *trial, count int) {
	t.do(func() (err error) {
		t.cluster, err = t.newCluster(folder.Shape{Groups: count, GroupSize: 1})
		return err
	})
	t.time("start", func() error {
		var names []string
		for _, m := range slices.DeleteFunc(t.folder.Present(), folder.Member.IsMaster) {
			names = append(names, m.Name)
		}
		return cmp.Or(t.start("m1"), t.start("m2"), t.start("m3"), t.start(names...), t.ready())
	})
	t.command("status", "status")
	t.noteMemory("master-memory", masters...)
	var leader *process
	t.do(func() (err error) {
		t.pause(4 * warmUp)
		leader, err = t.leaderOf(api.Masters)
		return err
	})
	t.time("register-again", func() error {
		leader.kill()
		return t.until(func(status api.Status) bool {
			return !slices.ContainsFunc(status.Members, func(m api.MemberStatus) bool { return !m.IsMaster() && m.State != api.Ready })
		})
	})
}

// clients each connect, put one value and leave. Their sessions stay until they expire.
func clients(t *trial, count int) {
	t.open(folder.Shape{Groups: 1})
	t.time("connect-and-put", func() error {
		return inParallel(32, count, func(_, n int) error {
			c, err := client.Open(t.folder.Path, folder.Client)
			if err != nil {
				return err
			}
			defer c.Close()
			return c.Table(tableName).Put(t.ctx, keyName(n%1000), randomValue(valueBytes))
		})
	})
	t.noteMemory("node-memory", "n1", "n2", "n3")
	t.noteMemory("master-memory", masters...)
	t.command("put", "put", tableName, "key", "value")
	t.command("get", "get", tableName, "key")
}

func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("there are %d %s, not %d", got, what, want)
	}
	return nil
}
