//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
)

func TestEveryAcknowledgedWriteSurvivesKillingEveryProcess(t *testing.T) {
	c := startCluster(t, "--allow", "sleep")
	ctx, giveUp := context.WithCancel(c.ctx)
	defer giveUp()
	w := c.startWriters(ctx, 8)
	id, err := c.Submit(c.ctx, api.TaskSpec{Command: "sleep", Args: []string{"100"}})
	c.check(err)
	c.eventually("the task runs", func() bool { task, _ := c.Task(c.ctx, id); return task.Status == api.Running })
	c.awaitMore(w)
	c.check(c.Drain(c.ctx, "g1"))
	c.killAll()
	giveUp()
	w.finish()

	c.up()
	c.run(0, "drain", "g1")
	c.checkWords(w)
	if task, err := c.Wait(c.ctx, id); task.Status != api.Interrupted {
		t.Errorf("the task is %s: %v", task.Status, err)
	}
	c.finish()
}

func TestWritesGoOnThroughDeadAndPausedLeaders(t *testing.T) {
	c := startCluster(t, "--shards", "4")
	w := c.startWriters(c.ctx, 8)
	c.awaitMore(w)
	source, destination, masters := c.members("g1"), c.members("g2"), c.members(api.Masters)
	c.check(c.Drain(c.ctx, "g1"))
	c.signal(syscall.SIGSTOP, source[0], masters[0])
	c.signal(syscall.SIGKILL, destination[0])
	c.awaitMore(w)
	c.signal(syscall.SIGCONT, source[0], masters[0]) // they still believe that they lead
	c.restart(destination[0])
	c.run(0, "drain", "g1")

	c.signal(syscall.SIGKILL, masters...)
	c.awaitMore(w) // with no masters at all
	c.restart(masters[1])
	c.restart(masters[2])
	if w.finish(); len(w.errors) > 0 {
		t.Errorf("clients saw errors: %v", w.errors)
	}
	c.checkWords(w)
	c.finish()
}

func TestErrorsTellNotAppliedFromUnknown(t *testing.T) {
	c := startCluster(t, "--masters", "1", "--groups", "1", "--group-size", "1", "--shards", "1")
	c.check(c.CreateTable(c.ctx, "t"))
	c.check(c.Table("t").Put(c.ctx, "k", []byte("a")))
	node := c.members("g1")
	c.signal(syscall.SIGSTOP, node...)
	try := func(table client.Table, suffix string) error {
		ctx, cancel := context.WithTimeout(c.ctx, 500*time.Millisecond)
		defer cancel()
		return table.Append(ctx, "k", []byte(suffix))
	}
	// The first client has a session, so its mutation is sent. A fresh one gets no further than asking for one.
	sent, unsent := try(c.Table("t"), "b"), try(c.connect(folder.Client).Table("t"), "c")
	c.signal(syscall.SIGCONT, node...)
	if !errors.Is(sent, api.ErrUnknown) || errors.Is(sent, api.ErrNotApplied) || !errors.Is(sent, context.DeadlineExceeded) {
		t.Errorf("the call that was sent gave %v", sent)
	}
	if !errors.Is(unsent, api.ErrNotApplied) || errors.Is(unsent, api.ErrUnknown) {
		t.Errorf("the call that was never sent gave %v", unsent)
	}
	if got := c.run(0, "get", "t", "k", "--raw"); got != "a" && got != "ab" {
		t.Errorf("got %q", got)
	}
	c.finish()
}

// A limit on the size of files stands in for a full disk.
func TestAFullDiskStopsANodeAndLosesNothing(t *testing.T) {
	c := startCluster(t, "--masters", "1", "--groups", "1", "--group-size", "1")
	c.check(c.CreateTable(c.ctx, "t"))
	node := c.members("g1")[0]
	c.signal(syscall.SIGTERM, node)
	c.eventually("the node has ended", func() bool { return syscall.Kill(node.PID, 0) != nil })

	var log bytes.Buffer
	limited := exec.CommandContext(c.ctx, "sh", "-c", `ulimit -f 2000 && exec handoff cluster node n1 --dir "$0"`, c.dir)
	limited.Stderr = &log
	c.check(limited.Start())
	ctx, stopped := context.WithCancel(c.ctx)
	go func() { _ = limited.Wait(); stopped() }()
	value, acked := bytes.Repeat([]byte("x"), 30_000), 0
	for c.Table("t").Put(ctx, fmt.Sprint(acked), value) == nil {
		acked++
	}
	if <-ctx.Done(); acked == 0 || limited.ProcessState.Success() || !strings.Contains(log.String(), "file too large") || strings.Contains(log.String(), "goroutine ") {
		t.Fatalf("after %d writes the node ended with %v:\n%s", acked, limited.ProcessState, &log)
	}
	c.restart(node)
	for i := range acked {
		if got, err := c.Table("t").Get(c.ctx, fmt.Sprint(i)); !bytes.Equal(got, value) {
			t.Fatalf("write %d of %d is lost: %v", i, acked, err)
		}
	}
}

func TestWrongOrMissingCredentialsGetNothing(t *testing.T) {
	c := startCluster(t, "--masters", "1", "--groups", "1", "--group-size", "1")
	c.run(0, "table", "create", "t")
	c.run(0, "put", "t", "k", "secret value")
	refused := func(want string, args ...string) {
		t.Helper()
		if got := c.run(2, args...); !strings.Contains(got, want) || strings.Contains(got, "secret value") {
			t.Errorf("%q printed %q, want %q", args, got, want)
		}
	}
	other, err := folder.OpenLocal(t.TempDir(), folder.Shape{})
	c.check(err)
	foreign, err := other.Credential(folder.Admin)
	c.check(err)
	c.check(foreign.Save(filepath.Join(c.dir, "credentials", "foreign.pem")))
	refused("credential rejected", "get", "t", "k", "--credential", "foreign")
	refused("credential rejected", "status", "--credential", "foreign")
	refused("no such file", "get", "t", "k", "--credential", "nobody")
	refused("a client's or an administrator's", "get", "t", "k", "--credential", "n1")
	refused("administrator's credential", "drain", "g1", "--credential", "client")
	c.check(os.Remove(filepath.Join(c.dir, "credentials", "foreign.pem")))

	c.run(0, "credentials", "issue", "billing")
	c.run(1, "credentials", "revoke", "biling")
	refused("not a client", "credentials", "revoke", "admin")
	c.run(0, "credentials", "revoke", "billing")
	refused("has been revoked", "get", "t", "k", "--credential", "billing")

	// A full rotation disturbs nobody who follows it, and shuts out a copy that was made before.
	stolen := filepath.Join(t.TempDir(), "stolen.json")
	c.run(0, "credentials", "export", stolen)
	c.run(0, "get", "t", "k", "--import", stolen)
	for step := 1; step <= 3; step++ {
		c.run(0, "credentials", "rotate")
		c.eventually("both members have their new credentials", func() bool {
			return strings.Count(c.read(filepath.Join(c.dir, "logs", "*")), "loaded a new credential") == 2*step
		})
		c.run(0, "get", "t", "k")
	}
	refused("credential rejected", "get", "t", "k", "--import", stolen)

	secrets, _ := filepath.Glob(filepath.Join(c.dir, "credentials", "*"))
	for _, file := range append(secrets, filepath.Join(c.dir, "authority.pem"), stolen) {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file, info.Mode(), err)
		}
	}
	if strings.Contains(c.finish()+c.read(filepath.Join(c.dir, "logs", "*")), "PRIVATE KEY") {
		t.Error("a history or a log holds a key")
	}
}
