//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// The four founding bugs, each staged against real processes.

// MESOS-1264.
func TestANodeAuthenticatesAgainWhileItsTaskFinishes(t *testing.T) {
	c := startCluster(t, "--groups", "1", "--group-size", "1", "--allow", "cat")
	pipe := filepath.Join(t.TempDir(), "pipe")
	c.check(syscall.Mkfifo(pipe, 0o600))
	id, err := c.Submit(c.ctx, api.TaskSpec{Command: "cat", Args: []string{pipe}})
	c.check(err)
	c.eventually("the task runs", func() bool { task, _ := c.Task(c.ctx, id); return task.Status == api.Running })

	// With the masters paused, the final update stays unacknowledged through the new authentication.
	masters, nodeHistory := c.members(api.Masters), filepath.Join(c.dir, "histories", "n1*")
	c.signal(syscall.SIGSTOP, masters...)
	c.check(os.WriteFile(pipe, []byte("the result"), 0))
	c.eventually("the task has finished", func() bool { return strings.Contains(c.read(nodeHistory), `"finished"`) })
	c.run(0, "credentials", "renew")
	c.eventually("the node authenticates again", func() bool {
		_, since, _ := strings.Cut(c.read(nodeHistory), `"finished"`)
		return strings.Contains(since, `"Reconnect"`)
	})
	c.signal(syscall.SIGCONT, masters...)

	task, err := c.Wait(c.ctx, id)
	if c.check(err); task.Status != api.Finished || string(task.Result.Output) != "the result" {
		t.Errorf("the task is %s, with %+v", task.Status, task.Result)
	}
	if listing := c.run(0, "task", "list"); strings.Count(listing, "finished") != 1 {
		t.Errorf("the task is not listed once:\n%s", listing)
	}
	c.finish()
}

// KUDU-2387.
func TestAFreshClientExportsCredentialsWhileThereIsNoLeader(t *testing.T) {
	c := startCluster(t, "--groups", "1", "--group-size", "1")
	masters := c.members(api.Masters)
	c.signal(syscall.SIGKILL, masters[:2]...)
	c.run(1, "status", "--timeout", "500ms")

	var secret []byte
	fresh, ended := c.connect(folder.Client), make(chan error, 1)
	go func() {
		var err error
		secret, err = fresh.Export(c.ctx, time.Hour)
		ended <- err
	}()
	select {
	case err := <-ended:
		t.Fatalf("the call ended with no leader: %v", err)
	case <-time.After(time.Second):
	}
	c.restart(masters[0])
	c.check(<-ended)

	config, err := client.Import(secret)
	c.check(err)
	imported, err := client.New(config)
	c.check(err)
	c.check(errors.Join(imported.CreateTable(c.ctx, "jobs"), imported.Close()))
	c.finish()
}

// MB-17766.
func TestAShardMovesUnderConcurrentWrites(t *testing.T) {
	c := startCluster(t, "--masters", "1", "--shards", "2")
	w := c.startWriters(c.ctx, 8)
	c.check(c.CreateTable(c.ctx, "bulk"))
	bulk := bytes.Repeat([]byte("0123456789"), 20_000) // so that the snapshot takes several batches
	for i := range 20 {
		c.check(c.Table("bulk").Put(c.ctx, fmt.Sprint(i), bulk))
	}
	for _, group := range []string{"g2", "g1", "g2"} {
		c.awaitMore(w)
		c.run(0, "move", "s0", group)
	}
	c.awaitMore(w)
	if w.finish(); len(w.errors) > 0 {
		t.Errorf("clients saw errors: %v", w.errors)
	}
	c.checkWords(w)
	for i := range 20 {
		if got, err := c.Table("bulk").Get(c.ctx, fmt.Sprint(i)); !bytes.Equal(got, bulk) {
			t.Errorf("value %d has %d bytes: %v", i, len(got), err)
		}
	}
	if !strings.Contains(c.finish(), `"ApplyMutation"`) {
		t.Error("no write landed during a move")
	}
}

// CASSANDRA-13196.
func TestANodeJoinsWhileItsPeersRefuseOrDropPulls(t *testing.T) {
	c := startCluster(t, "--masters", "1", "--groups", "1", "--http")
	c.check(c.CreateTable(c.ctx, "users"))
	c.check(c.Table("users").Put(c.ctx, "ada", []byte("London")))
	peers := c.members("g1")
	c.signal(syscall.SIGKILL, peers[2])
	c.signal(syscall.SIGSTOP, peers[:2]...)
	c.run(0, "replace", peers[2].Name, "joiner", "--detach")

	var joiner api.MemberStatus
	reaches := func(state api.MemberState) func(api.Status) bool {
		return func(status api.Status) bool {
			return slices.ContainsFunc(status.Members, func(m api.MemberStatus) bool { joiner = m; return m.Name == "joiner" && m.State == state })
		}
	}
	c.await(reaches(api.Joining))
	c.eventually("the masters send the schema", func() bool { return c.metric(joiner, "handoff_schema_version") == 1 })
	if pulls, ready := c.metric(joiner, "handoff_schema_pulls_total"), c.metric(joiner, "handoff_ready"); pulls < 2 || pulls > 6 || ready != 0 {
		t.Errorf("it sent %v pulls and is ready: %v; want a few, one of them to a peer, and no readiness without its group", pulls, ready)
	}
	c.signal(syscall.SIGCONT, peers[:2]...)
	c.await(reaches(api.Ready))

	// The joiner now counts: without it there would be no quorum.
	c.await(func(status api.Status) bool { return len(status.Members) == 4 })
	c.signal(syscall.SIGKILL, peers[0])
	if got := c.run(0, "get", "users", "ada"); got != "London\n" {
		t.Errorf("got %q", got)
	}
	c.finish() // the spec of bootstrap refuses a node that serves early or pulls too much
}
