//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// script runs commands, each given as its exit status, its words, and a part of what it must print.
func (c *realCluster) script(lines ...line) {
	c.Helper()
	for _, l := range lines {
		if got := c.run(l.status, strings.Fields(l.words)...); !strings.Contains(got, l.prints) {
			c.Fatalf("%s printed %q, want %q", l.words, got, l.prints)
		}
	}
}

type line struct {
	status        int
	words, prints string
}

func TestDataAndTaskCommands(t *testing.T) {
	c := startCluster(t, "--masters", "1", "--groups", "1", "--group-size", "1", "--allow", "say=echo", "--allow", "sleep", "--allow", "false")
	c.script(
		line{2, "put users ada London", `there is no table "users"`},
		line{0, "table create users", ""},
		line{2, "table create users", "already exists"},
		line{0, "table list", "users\n"},
		line{0, "put users ada London", ""},
		line{0, "put users alan\x1b[2J London", ""},
		line{0, "put users grace Arlington", ""},
		line{0, "keys users a", "ada\nalan\\x1b[2J\n"},
		line{0, "delete users ada", ""},
		line{1, "get users ada", "not found"},
		line{0, "task run say $HOME; -n", "$HOME; -n\n"},
		line{1, "task run false", "failed: exit status 1"},
		line{1, "task run echo hello", "not allowed"},
		line{0, "task run --detach --id long sleep 100", "long\n"},
		line{2, "task run --id long say again", "exists"},
		line{3, "task output long --timeout 200ms", "goes on"},
		line{0, "task cancel long", ""},
		line{1, "task output long", "task long: "},
		line{1, "task output short", "no task"},
		line{0, "task list --json", `{"id":"long","command":"sleep","args":["100"],"node":"n1"`},
		line{2, "node n1", "already running"},
		line{2, "master n1", "cluster node n1"},
		line{2, "stats", "unknown command"},
	)
	users := c.Table("users") // every kind of operation, for the history
	c.check(errors.Join(users.Create(c.ctx, "k", []byte("a")), users.Append(c.ctx, "k", []byte("b")), users.CompareAndSet(c.ctx, "k", []byte("ab"), nil)))
	binary := "\x00\xff\n"
	put := c.command("put", "users", "bytes")
	put.Stdin = strings.NewReader(binary)
	if c.check(put.Run()); c.run(0, "get", "users", "bytes", "--raw") != binary {
		t.Error("the bytes changed on the way")
	}

	var status api.Status
	c.check(json.Unmarshal([]byte(c.run(0, "status", "--json")), &status))
	for _, m := range status.Members {
		if group, err := syscall.Getpgid(m.PID); err != nil || group != c.processes[0].Process.Pid || !folder.IsLoopback(m.Address) {
			t.Errorf("%+v is in process group %d: %v", m, group, err)
		}
	}
	if len(status.Members) != 2 || len(status.Shards) != folder.DefaultShards {
		t.Errorf("got %+v", status)
	}
	c.signal(syscall.SIGKILL, c.members("g1")...)
	c.eventually("status says that the group is gone", func() bool { return c.command("status").Run() != nil })
	c.script(line{1, "status", "the group g1 has no leader"})
	c.finish()
}

func TestMembershipCommands(t *testing.T) {
	c := startCluster(t, "--masters", "1", "--groups", "1", "--group-size", "1", "--shards", "4", "--allow", "sleep")
	w := c.startWriters(c.ctx, 2)
	c.script(
		line{2, "drain g1", "no other group"},
		line{2, "remove n1", "the last member"},
		line{1, "move s0 g2", "there is no group"},
		line{2, "add-group g2 n1", "taken"},
		line{0, "add-group g2 n2", ""},
		line{0, "move s0 g2", "s0 is on g2"},
		line{2, "move s0 --abort", "not under way"},
	)
	// A move to a group that is paused can still be aborted.
	paused := c.members("g2")
	c.signal(syscall.SIGSTOP, paused...)
	c.script(
		line{3, "move s1 g2 --timeout 1s", "the move goes on"},
		line{0, "move s1 --abort", "s1 is on g1"},
	)
	c.signal(syscall.SIGCONT, paused...)
	c.script(
		line{0, "task run --detach --id stranded --node n1 sleep 100", ""},
		line{0, "drain g1", "g1 is drained"},
		line{2, "move s0 g1", "being drained"},
		line{0, "remove n1", "n1 is removed"},
		line{1, "task output stranded", "gone"},
		line{2, "node n1", "has been removed"},
		line{0, "replace n2 n3", "n2 is removed"},
	)
	c.awaitMore(w)
	w.finish()
	c.checkWords(w)
	c.finish()
}

// Each member runs from a bundle, as it would on a host of its own, and a dead master is replaced.
func TestInitAndBundles(t *testing.T) {
	c := newCluster(t)
	addresses, err := folder.FreeAddresses(5)
	c.check(err)
	c.run(2, "init", "--masters", "m1", "--group", "g1:n1="+addresses[3])
	c.run(0, "init", "--masters", "a="+addresses[0]+",b="+addresses[1]+",c="+addresses[2], "--group", "g1:n1="+addresses[3])
	c.run(2, "init", "--masters", "a="+addresses[0], "--group", "g1:n1="+addresses[3])
	start := func(role, name string) {
		host := filepath.Join(t.TempDir(), name)
		c.run(0, "credentials", "bundle", name, host)
		if files, _ := filepath.Glob(filepath.Join(host, "*", "*")); len(files) != 1 || c.read(filepath.Join(host, "*.pem")) != "" {
			t.Errorf("the bundle has more than its own credential: %q", files)
		}
		c.start(c.command(role, name, "--dir", host))
	}
	for name, role := range map[string]string{"a": "master", "b": "master", "c": "master", "n1": "node"} {
		start(role, name)
	}
	c.script(line{0, "status --wait", "ready"}, line{0, "table create t", ""}, line{0, "put t k v", ""})

	c.Client = c.connect(folder.Admin)
	c.await(func(api.Status) bool { return len(c.members(api.Masters)) == 3 })
	masters := c.members(api.Masters)
	c.signal(syscall.SIGKILL, masters[0])
	c.run(0, "replace", masters[0].Name, "d="+addresses[4], "--detach")
	start("master", "d")
	c.await(func(status api.Status) bool { return len(status.Members) == 4 })
	c.signal(syscall.SIGKILL, masters[1])
	c.script(line{0, "get t k", "v"}, line{0, "status --wait", "ready"})
}
