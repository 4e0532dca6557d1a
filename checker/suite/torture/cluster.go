package torture

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// cluster is a folder and the processes of its members.
type cluster struct {
	*run
	guardian    *guardian
	path        string
	portClashes atomic.Int32

	mu        sync.Mutex
	folder    *folder.Folder
	processes map[string]*process // those that run, paused or not
}

type process struct {
	*os.Process
	told  atomic.Bool // it has been told to end
	ended chan struct{}
}

const (
	shards = 8
	// stopGrace is how long a member may take to end.
	stopGrace = 30 * time.Second
)

func newCluster(r *run, guardian *guardian, path string) (*cluster, error) {
	f, err := folder.OpenLocal(path, folder.Shape{Shards: shards, Record: true})
	if err != nil {
		return nil, err
	}
	c := &cluster{run: r, guardian: guardian, path: path, folder: f, processes: map[string]*process{}}
	return c, os.MkdirAll(filepath.Dir(f.LogPath("")), 0o700)
}

// view returns the folder as it now is.
func (c *cluster) view() *folder.Folder {
	c.mu.Lock()
	defer c.mu.Unlock()
	return new(*c.folder)
}

func (c *cluster) historyPath() string { return c.view().HistoryPath() }

func (c *cluster) running() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.processes))
}

func (c *cluster) process(name string) *process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.processes[name]
}

func (c *cluster) edit(change func(*folder.Config)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.folder.Edit(change)
}

// freeAddress returns one that no member has, not even one that is down.
func (c *cluster) freeAddress(besides []api.Member) (string, error) {
	for _, m := range c.view().Members {
		besides = append(besides, m.Member)
	}
	addresses, err := folder.FreeAddresses(len(besides) + 1)
	for _, address := range addresses {
		if !slices.ContainsFunc(besides, func(m api.Member) bool { return m.Address == address }) {
			return address, nil
		}
	}
	return "", err
}

// add starts members that the masters have listed.
func (c *cluster) add(founders bool, members []api.Member) error {
	err := c.edit(func(config *folder.Config) { config.Add(founders, members...) })
	for _, m := range members {
		if err == nil {
			err = c.start(m.Name)
		}
	}
	return err
}

func (c *cluster) startAll() error {
	for _, m := range c.view().Members {
		if err := c.start(m.Name); err != nil {
			return err
		}
	}
	return nil
}

// start does nothing if the member runs or has been removed, or the run is over.
func (c *cluster) start(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.folder.Find(name)
	if c.processes[name] != nil || m.Removed || c.ctx.Err() != nil {
		return nil
	}
	log, err := c.openLog(name)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := command(c.Program, c.arguments(m)...)
	if cmd.Stderr, err = log, c.guardian.adopt(cmd); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	p := &process{Process: cmd.Process, ended: make(chan struct{})}
	c.processes[name] = p
	c.network.learn(name, m.Address)
	go func() { c.bury(name, p, cmd.Wait()) }()
	return nil
}

func (c *cluster) openLog(name string) (*os.File, error) {
	return os.OpenFile(c.logPath(name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
}

func (c *cluster) logPath(name string) string { return (&folder.Folder{Path: c.path}).LogPath(name) }

func (c *cluster) arguments(m *folder.Member) []string {
	args := []string{string(m.Identity().Role), m.Name, "--dir=" + c.path, "--supervised", "--proxy=" + c.network.address()}
	if !m.IsMaster() {
		args = append(args, "--allow="+workload.TaskCommand, fmt.Sprint("--join-deadline=", c.Duration+time.Hour))
	}
	return args
}

// bury notes the end of a process, and ends the run unless there was a good reason for it.
func (c *cluster) bury(name string, p *process, exit error) {
	defer close(p.ended)
	c.mu.Lock()
	delete(c.processes, name)
	c.mu.Unlock()
	var err error
	switch words := c.lastWords(name); {
	case exit == nil && strings.Contains(words, "has been removed"):
		err = c.edit(func(config *folder.Config) { config.Find(name).Removed = true })
	case p.told.Load() && (exit == nil || wasSignalled(exit)):
	case strings.Contains(words, syscall.EADDRINUSE.Error()) && c.portClashes.Add(1) < maxPortClashes:
		if sleep(c.ctx, 100*time.Millisecond); !p.told.Load() {
			err = c.start(name)
		}
	case strings.Contains(words, syscall.EADDRINUSE.Error()), strings.Contains(words, syscall.ENOSPC.Error()):
		err = fmt.Errorf("this machine has stopped %s: %s", name, words)
	default:
		err = breaks(keepsRunning, "%s has stopped (%v): %s", name, exit, words)
	}
	if err != nil {
		c.abort(err)
	}
}

// maxPortClashes bounds the tries to start members whose ports other programs took while they were down.
const maxPortClashes = 100

func wasSignalled(exit error) bool {
	ended, ok := errors.AsType[*exec.ExitError](exit)
	return ok && !ended.Exited()
}

// lastWords returns the line of a member's log that tells of a panic, or else the last.
func (c *cluster) lastWords(name string) string {
	log, _ := os.ReadFile(c.logPath(name))
	log = bytes.TrimSpace(log)
	if crash := crashLine.Find(log); crash != nil {
		return string(crash)
	}
	return string(log[bytes.LastIndexByte(log, '\n')+1:])
}

var crashLine = regexp.MustCompile(`(?m)^(panic|fatal error|WARNING): .*`)

// signal is for pausing and resuming. The member may have ended.
func (c *cluster) signal(signal syscall.Signal, names []string) {
	for _, name := range names {
		if p := c.process(name); p != nil {
			_ = p.Signal(signal)
		}
	}
}

// end signals some members all at once, and waits until they have ended.
func (c *cluster) end(signal syscall.Signal, names []string) error {
	var all errgroup.Group
	for _, name := range names {
		if p := c.process(name); p != nil {
			p.told.Store(true)
			_ = p.Signal(signal) // it may just have ended
			all.Go(func() error { return p.await(name) })
		}
	}
	return all.Wait()
}

func (p *process) await(name string) error {
	select {
	case <-p.ended:
		return nil
	case <-time.After(stopGrace):
		return breaks(keepsRunning, "%s has not stopped %v after it was told to", name, stopGrace)
	}
}

func (c *cluster) stop() error { return c.end(syscall.SIGTERM, c.running()) }

// destroy ends whatever still runs. If the members may be stuck, they first log their stacks.
func (c *cluster) destroy(stuck bool) {
	if stuck {
		c.signal(resumeSignal, c.running())
		_ = c.end(syscall.SIGQUIT, c.running())
	}
	_ = c.end(syscall.SIGKILL, c.running()) // what outlasts that is the guardian's
}
