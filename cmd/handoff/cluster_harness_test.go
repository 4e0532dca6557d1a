//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// patience bounds each test against real processes. It is no measure of speed.
const patience = 2 * time.Minute

// realCluster is a recording cluster of real processes, run by "handoff cluster up".
type realCluster struct {
	*testing.T
	*client.Client // an administrator's
	ctx            context.Context
	dir            string
	flags          []string
	processes      []*exec.Cmd // up, and any members that were started by hand
}

func startCluster(t *testing.T, flags ...string) *realCluster {
	c := newCluster(t)
	c.flags = flags
	c.up()
	return c
}

// newCluster starts nothing yet. Such tests mostly wait, so they run side by side.
func newCluster(t *testing.T) *realCluster {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	c := &realCluster{T: t, ctx: ctx, dir: filepath.Join(t.TempDir(), "cluster")}
	t.Cleanup(func() {
		cancel()
		c.killAll()
		if t.Failed() {
			c.showLogs()
		}
	})
	return c
}

func (c *realCluster) up() {
	c.start(exec.Command("handoff", append([]string{"cluster", "up", "--record", "--dir", c.dir}, c.flags...)...))
	c.eventually("the cluster serves", func() bool { return c.command("status").Run() == nil })
	c.Client = c.connect(folder.Admin)
	c.await(func(status api.Status) bool {
		return !slices.ContainsFunc(status.Members, func(m api.MemberStatus) bool { return m.State != api.Ready })
	})
}

// start runs a process in a process group of its own, which is then ours to end.
func (c *realCluster) start(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.check(cmd.Start())
	c.processes = append(c.processes, cmd)
}

func (c *realCluster) restart(m api.MemberStatus) {
	c.eventually(m.Name+" has ended", func() bool { return syscall.Kill(m.PID, 0) != nil })
	c.start(exec.Command("handoff", "cluster", m.Role, m.Name, "--dir", c.dir))
}

func (c *realCluster) killAll() { _ = c.endAll(syscall.SIGKILL) }

// endAll signals every process, as a terminal does on Ctrl-C, and returns how up ended.
func (c *realCluster) endAll(signal syscall.Signal) (err error) {
	for _, process := range c.processes {
		_ = syscall.Kill(-process.Process.Pid, signal) // it may have ended already
	}
	for _, process := range slices.Backward(c.processes) {
		err = process.Wait()
	}
	c.processes = nil
	return err
}

// finish stops the cluster, and requires that "handoff replay" accepts its history, which it returns.
func (c *realCluster) finish() string {
	c.check(c.Close())
	c.check(c.endAll(syscall.SIGINT))
	if output, err := c.replay(); err != nil {
		c.Fatalf("handoff replay: %v\n%s", err, output)
	}
	return c.read(filepath.Join(c.dir, "histories", "*"))
}

func (c *realCluster) replay() (string, error) {
	output, err := exec.CommandContext(c.ctx, "handoff", "replay", filepath.Join(c.dir, "histories")).CombinedOutput()
	return string(output), err
}

func (c *realCluster) read(pattern string) string {
	var all bytes.Buffer
	files, _ := filepath.Glob(pattern)
	for _, file := range files {
		text, err := os.ReadFile(file)
		c.check(err)
		all.Write(text)
	}
	return all.String()
}

func (c *realCluster) showLogs() {
	lines := slices.Sorted(strings.Lines(c.read(filepath.Join(c.dir, "logs", "*"))))
	c.Log("the last lines logged:\n" + strings.Join(lines[max(0, len(lines)-60):], ""))
}

func (c *realCluster) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.ctx, "handoff", append([]string{"cluster"}, args...)...)
	cmd.Env = append(os.Environ(), "HANDOFF_CLUSTER="+c.dir)
	return cmd
}

// run requires an exit status of a cluster command, and returns all that it printed.
func (c *realCluster) run(status int, args ...string) string {
	c.Helper()
	cmd := c.command(args...)
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		c.Fatalf("%q exited with %d, want %d:\n%s", args, got, status, output)
	}
	return string(output)
}

func (c *realCluster) connect(credential string) *client.Client {
	opened, err := client.Open(c.dir, credential)
	c.check(err)
	c.Cleanup(func() { opened.Close() })
	return opened
}

func (c *realCluster) await(wanted func(api.Status) bool) api.Status {
	c.Helper()
	status, err := c.WaitFor(c.ctx, wanted)
	c.check(err)
	return status
}

// members returns the members of a group that are up, its leader first.
func (c *realCluster) members(group string) (members []api.MemberStatus) {
	c.await(func(status api.Status) bool {
		members = slices.DeleteFunc(status.Members, func(m api.MemberStatus) bool { return m.Group != group || m.State == api.Down })
		leader := slices.IndexFunc(members, func(m api.MemberStatus) bool { return m.Leader })
		if leader >= 0 {
			members[0], members[leader] = members[leader], members[0]
		}
		return leader >= 0
	})
	return members
}

// signal is for the members that this cluster's up has started.
func (c *realCluster) signal(signal syscall.Signal, members ...api.MemberStatus) {
	for _, m := range members {
		if m.PID <= 0 {
			c.Fatalf("%s has no process", m.Name)
		}
		c.check(syscall.Kill(m.PID, signal))
	}
}

func (c *realCluster) metric(m api.MemberStatus, name string) float64 {
	request, err := http.NewRequestWithContext(c.ctx, http.MethodGet, "http://"+m.HTTP+"/metrics", nil)
	c.check(err)
	response, err := http.DefaultClient.Do(request)
	c.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.check(err)
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	value, err := strconv.ParseFloat(strings.Fields(rest + " missing")[0], 64)
	c.check(err)
	return value
}

func (c *realCluster) eventually(what string, holds func() bool) {
	c.Helper()
	for !holds() {
		if time.Sleep(50 * time.Millisecond); c.ctx.Err() != nil {
			c.Fatalf("it never came true that %s", what)
		}
	}
}

func (c *realCluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// writers each append numbered words to keys of their own.
type writers struct {
	table  client.Table
	stop   context.CancelFunc
	done   sync.WaitGroup
	mu     sync.Mutex
	acked  map[string]string
	doubts map[string]string // the word whose append failed, after which its writer stopped
	errors []error
	count  int
}

const keysPerWriter = 16

// startWriters gives up a call that is under way only when ctx ends.
func (c *realCluster) startWriters(ctx context.Context, n int) *writers {
	c.check(c.CreateTable(c.ctx, "words"))
	w := &writers{table: c.connect(folder.Client).Table("words"), acked: map[string]string{}, doubts: map[string]string{}}
	more, stop := context.WithCancel(ctx)
	w.stop = stop
	for writer := range n {
		w.done.Go(func() {
			for i := 0; more.Err() == nil && w.append(ctx, fmt.Sprint(writer, "-", i%keysPerWriter), fmt.Sprint(i, " ")); i++ {
				time.Sleep(time.Millisecond)
			}
		})
	}
	c.Cleanup(w.finish)
	return w
}

func (w *writers) append(ctx context.Context, key, word string) bool {
	err := w.table.Append(ctx, key, []byte(word))
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		w.doubts[key], w.errors = word, append(w.errors, err)
	} else {
		w.acked[key] += word
		w.count++
	}
	return err == nil
}

// awaitMore waits until the writers have made some progress.
func (c *realCluster) awaitMore(w *writers) {
	count := func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		if len(w.errors) > 0 {
			c.Fatal(w.errors[0])
		}
		return w.count
	}
	wanted := count() + 200
	c.eventually("writes go on", func() bool { return count() >= wanted })
}

func (w *writers) finish() {
	w.stop()
	w.done.Wait()
}

// checkWords requires each acknowledged word once and in order, and at most the one in doubt after them.
func (c *realCluster) checkWords(w *writers) {
	for key, want := range w.acked {
		got, err := c.Table("words").Get(c.ctx, key)
		if c.check(err); string(got) != want && string(got) != want+w.doubts[key] {
			c.Errorf("%s holds %q, want %q", key, got, want)
		}
	}
}
