package server

import (
	"context"
	"errors"
	"sync"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/executor"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
)

// runner gives each of a node's tasks a goroutine. Only the loop calls it.
type runner struct {
	executor executor.Executor
	loop     *loop
	running  map[registration.Seat]context.CancelFunc
	all      sync.WaitGroup
}

func (m *Member) newRunner(options Options) (*runner, error) {
	r := &runner{executor: options.Executor, loop: m.loop, running: map[registration.Seat]context.CancelFunc{}}
	if r.executor == nil {
		commands, err := executor.New(executor.Config{Dir: m.folder.TaskPath(m.self.Name), Allow: options.Allow})
		if err != nil {
			return nil, err
		}
		r.executor = commands
	}
	return r, r.executor.Recover()
}

func (r *runner) Start(job registration.Job) {
	r.inBackground(job.Seat, func(ctx context.Context) registration.Result {
		spec, err := wire.Decode[api.TaskSpec](job.Payload)
		if err != nil {
			return registration.Result{Code: -1, Error: "the task cannot be read: " + err.Error()}
		}
		ran := r.executor.Run(ctx, executor.Task{ID: string(job.Task), Command: spec.Command, Args: spec.Args})
		result := registration.Result{Code: ran.ExitCode, Output: ran.Output, Truncated: ran.Truncated}
		if ran.Err != nil {
			result.Error, result.Killed = ran.Err.Error(), errors.Is(ran.Err, context.Canceled)
		}
		return result
	})
}

// Kill finds nothing of a task from before a restart, since the executor has recovered.
func (r *runner) Kill(job registration.Job) {
	if cancel, running := r.running[job.Seat]; running {
		cancel()
		return
	}
	r.inBackground(job.Seat, func(context.Context) registration.Result {
		return registration.Result{Code: -1, Error: "its node restarted", Killed: true}
	})
}

func (r *runner) inBackground(seat registration.Seat, run func(context.Context) registration.Result) {
	ctx, cancel := context.WithCancel(context.Background())
	r.running[seat] = cancel
	r.all.Go(func() {
		defer cancel()
		result := run(ctx)
		r.loop.post(func() {
			delete(r.running, seat)
			r.loop.node.Exited(seat, result)
		})
	})
}

// stop ends every task after the loop has ended. The next start reports them as interrupted.
func (r *runner) stop() error {
	for _, cancel := range r.running {
		cancel()
	}
	r.all.Wait()
	return nil
}
