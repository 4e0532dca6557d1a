package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/executor"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// supervisor runs the members of a local cluster as child processes.
type supervisor struct {
	*cluster
	shape folder.Shape
	allow []string
	http  bool

	started map[string]bool
	running int
	exits   chan string // each tells of one child's end
}

const (
	// How long the members of an earlier run may take to end, and how long ours may.
	leftoverGrace = 3 * time.Second
	stopGrace     = 15 * time.Second
	lookEvery     = 200 * time.Millisecond
)

func (c *cluster) upCommand() *cobra.Command {
	s := &supervisor{cluster: c, started: map[string]bool{}, exits: make(chan string)}
	cmd := &cobra.Command{
		Use: "up", Short: "Create or reopen a cluster on this machine, and run it until Ctrl-C", Args: cobra.NoArgs,
		Example: "  handoff cluster up\n  handoff cluster up --dir /tmp/trial --record --allow echo",
		RunE:    func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context()) },
	}
	cmd.Flags().IntVar(&s.shape.Masters, "masters", 3, "the masters of a new cluster")
	cmd.Flags().IntVar(&s.shape.Groups, "groups", 2, "its replica groups")
	cmd.Flags().IntVar(&s.shape.GroupSize, "group-size", 3, "the nodes in each")
	shapeFlags(cmd, &s.shape.Shards, &s.shape.Record)
	allowFlag(cmd, &s.allow)
	cmd.Flags().BoolVar(&s.http, "http", false, "have each member serve metrics on a free loopback port, which status shows")
	return cmd
}

func (s *supervisor) run(ctx context.Context) error {
	f, err := s.prepare()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer s.reap()
	defer stop()
	if err := s.startNew(ctx, f); err != nil {
		return err
	}
	ready := make(chan api.Status, 1)
	go s.awaitServing(ctx, ready)
	for look := time.Tick(lookEvery); s.running > 0; {
		select {
		case <-ctx.Done():
			return nil
		case status := <-ready:
			err = s.WriteText(describeStatus(status) + "\nThe cluster in " + report.Escape(s.dir) + " is ready. Ctrl-C stops it.\n")
		case exit := <-s.exits:
			s.noteExit(ctx, exit)
		case <-look: // for members that have been added
			if f, unreadable := folder.Open(s.dir); unreadable == nil {
				err = s.startNew(ctx, f)
			}
		}
		if err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return errors.New("every member has stopped")
}

func (s *supervisor) prepare() (f *folder.Folder, err error) {
	for deadline := time.Now().Add(leftoverGrace); ; time.Sleep(lookEvery) {
		if f, err = folder.OpenLocal(s.dir, s.shape); !errors.Is(err, folder.ErrRunning) || time.Now().After(deadline) {
			break
		}
	}
	if err == nil { // a mistake in --allow would stop every node
		_, err = executor.New(executor.Config{Dir: f.TaskPath(""), Allow: parseAllowed(s.allow)})
	}
	return f, err
}

func (s *supervisor) startNew(ctx context.Context, f *folder.Folder) error {
	for _, m := range f.Present() {
		if !s.started[m.Name] && folder.IsLoopback(m.Address) && ctx.Err() == nil {
			if err := s.start(ctx, m, f.LogPath(m.Name)); err != nil {
				return err
			}
			s.started[m.Name] = true
			s.running++
		}
	}
	return nil
}

func (s *supervisor) arguments(m folder.Member) []string {
	args := []string{"cluster", string(m.Identity().Role), m.Name, "--dir", s.dir}
	if s.http {
		args = append(args, "--http", ":0")
	}
	for _, allowed := range s.allow {
		if !m.IsMaster() {
			args = append(args, "--allow", allowed)
		}
	}
	return args
}

// start runs a member that stops when its standard input ends, as it does even if this process is killed.
func (s *supervisor) start(ctx context.Context, m folder.Member, logPath string) error {
	program, err := os.Executable()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(logPath), 0o700)
	}
	if err != nil {
		return err
	}
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	child := exec.CommandContext(ctx, program, append(s.arguments(m), "--supervised")...)
	stdin, err := child.StdinPipe()
	if err != nil {
		return err
	}
	child.Stdout, child.Stderr, child.Cancel, child.WaitDelay = log, log, stdin.Close, stopGrace
	if err := child.Start(); err != nil {
		return err
	}
	go func() { s.exits <- s.describeExit(m, child.Wait(), logPath) }()
	return nil
}

func (s *supervisor) describeExit(m folder.Member, err error, logPath string) string {
	if err == nil {
		return m.Name + " has stopped"
	}
	text := fmt.Sprintf("%s has stopped: %v", m.Name, err)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.Exited() {
		log, _ := os.ReadFile(logPath)
		log = bytes.TrimSpace(log)
		text += "\n  " + string(log[bytes.LastIndexByte(log, '\n')+1:])
	}
	return text + "\n  to start it again: " + report.Command(append([]string{"handoff"}, s.arguments(m)...)...)
}

func (s *supervisor) noteExit(ctx context.Context, exit string) {
	if s.running--; ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, report.EscapeLines(exit))
	}
}

func (s *supervisor) reap() {
	for ; s.running > 0; s.running-- {
		<-s.exits
	}
}

func (s *supervisor) awaitServing(ctx context.Context, ready chan<- api.Status) {
	c, err := client.Open(s.dir, folder.Admin)
	if err != nil {
		fmt.Fprintln(os.Stderr, report.Escape("handoff: cannot tell when the cluster is ready: "+err.Error()))
		return
	}
	defer c.Close()
	// Every member should show as ready, but one that is broken must not hide that the rest serve.
	var since time.Time
	if status, err := c.WaitFor(ctx, func(status api.Status) bool {
		if !status.Serving || since.IsZero() {
			since = time.Now()
		}
		late := func(m api.MemberStatus) bool { return m.State != api.Ready }
		return status.Serving && (!slices.ContainsFunc(status.Members, late) || time.Since(since) > leftoverGrace)
	}); err == nil {
		ready <- status
	}
}
