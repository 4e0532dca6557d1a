package client

import (
	"context"
	"crypto/rand"
	"iter"
	"strings"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// Submit queues a task, which will start at most once. It returns the task's ID even with an
// error, so that a task whose submission is in doubt can be looked up.
func (c *Client) Submit(ctx context.Context, task api.TaskSpec) (id string, err error) {
	if task.ID == "" {
		task.ID = strings.ToLower(rand.Text()[:16])
	}
	return task.ID, c.command(ctx, wire.Order{SubmitTask: &task})
}

// Cancel asks for a task to end. It may still finish first.
func (c *Client) Cancel(ctx context.Context, id string) error {
	return c.command(ctx, wire.Order{CancelTask: &id})
}

// Task returns a task with its output, or [api.ErrNotFound].
func (c *Client) Task(ctx context.Context, id string) (api.Task, error) {
	return ask[api.Task](ctx, c, wire.Question{Task: &id})
}

// Wait returns a task once its status is final.
func (c *Client) Wait(ctx context.Context, id string) (api.Task, error) {
	get := func(ctx context.Context) (api.Task, error) { return c.Task(ctx, id) }
	return poll(ctx, get, func(task api.Task) bool { return task.Status.Final() })
}

// Tasks yields the tasks in the order of their submission, and stops after an error.
func (c *Client) Tasks(ctx context.Context) iter.Seq2[api.Task, error] {
	return func(yield func(api.Task, error) bool) {
		for after := uint64(0); ; {
			page, err := ask[wire.TaskPage](ctx, c, wire.Question{TasksAfter: &after})
			if err != nil {
				yield(api.Task{}, err)
				return
			}
			for _, task := range page.Tasks {
				if !yield(task, nil) {
					return
				}
			}
			if after = page.Next; after == 0 {
				return
			}
		}
	}
}
