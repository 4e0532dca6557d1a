package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// drainTime is how long output may stay open after the kill. Only a process
// that has left the task's group can keep it so.
const drainTime = 200 * time.Millisecond

// supervise runs cmd until it exits or ctx ends, and then ends its whole group.
func (r run) supervise(ctx context.Context, cmd *exec.Cmd, grace time.Duration) Result {
	// Linux sends the parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pipe, err := start(cmd)
	if err != nil {
		return notStarted(err)
	}
	r.recordSession(cmd.Process.Pid)
	var output tail
	drained := inBackground(func() { _, _ = io.Copy(&output, pipe) }) // ends when the pipe is closed
	exited := inBackground(func() { awaitExit(cmd) })

	var cancelled error
	select {
	case <-exited:
	case <-ctx.Done():
		cancelled = fmt.Errorf("the task was stopped: %w", ctx.Err())
	}
	terminateGroup(cmd.Process)
	awaitAll(grace, exited, drained)
	killGroup(cmd.Process)
	<-exited
	awaitAll(drainTime, drained)
	pipe.Close()
	<-drained

	result := Result{Output: output.bytes(), Truncated: output.total > MaxOutput}
	result.ExitCode, result.Err = reap(cmd)
	if cancelled != nil {
		result.Err = cancelled
	}
	return result
}

// start starts cmd in a group of its own, and returns its combined output.
func start(cmd *exec.Cmd) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = w, w, isolation()
	if err := cmd.Start(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func reap(cmd *exec.Cmd) (exitCode int, err error) {
	if cmd.ProcessState == nil {
		err = cmd.Wait()
	}
	switch state := cmd.ProcessState; {
	case state == nil:
		return -1, err
	case !state.Exited():
		return -1, errors.New(state.String())
	default:
		return state.ExitCode(), nil
	}
}

func inBackground(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

func awaitAll(limit time.Duration, events ...<-chan struct{}) {
	timeout := time.After(limit)
	for _, event := range events {
		select {
		case <-event:
		case <-timeout:
			return
		}
	}
}

// A tail keeps the last MaxOutput bytes written to it.
type tail struct {
	data  []byte
	total int64
}

func (t *tail) Write(p []byte) (int, error) {
	if len(t.data) > 2*MaxOutput {
		t.data = append(t.data[:0], t.bytes()...)
	}
	t.data = append(t.data, p...)
	t.total += int64(len(p))
	return len(p), nil
}

func (t *tail) bytes() []byte { return t.data[max(0, len(t.data)-MaxOutput):] }
