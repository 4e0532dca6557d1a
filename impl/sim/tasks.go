package sim

import (
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/node"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
)

// task is what has really become of a task, and what clients have been told.
type task struct {
	acknowledged bool
	started      bool
	exited       api.TaskStatus // if it came to its own end

	final   api.TaskStatus
	finalAt time.Duration // when a client first heard that
}

func (w *world) task(id string) *task {
	if w.tasks[id] == nil {
		w.tasks[id] = &task{}
	}
	return w.tasks[id]
}

// show judges the answer to a look-up that began at some time.
func (w *world) show(shown api.Task, since time.Duration) {
	t, status := w.task(shown.ID), shown.Status
	switch ran := status == api.Finished || status == api.Failed; {
	case t.final != "" && status != t.final && (status.Final() || since > t.finalAt):
		w.breaks(taskShownTruly, "%s was %s, and is now %s", shown.ID, t.final, status)
	case ran && status != t.exited, status == api.Refused && t.started:
		w.breaks(taskShownTruly, "%s is shown as %s, which is not how it went", shown.ID, status)
	case t.final == "" && status.Final():
		t.final, t.finalAt = status, w.now
	}
}

// runner runs the tasks of one life of a node.
type runner struct {
	*process
	node    *node.Node
	running map[registration.Seat]bool
}

func (r *runner) Start(job registration.Job) {
	t := r.world.task(string(job.Task))
	if t.started || t.final == api.Refused {
		r.world.breaks(startsOnce, "%s started %s, which has started or been refused before", r.name, job.Task)
	}
	t.started = true
	r.world.Tasks++
	var length time.Duration
	spec, err := wire.Decode[api.TaskSpec](job.Payload)
	if err == nil {
		length, err = time.ParseDuration(spec.Args[0] + "s")
	}
	r.exit(job.Seat, length, func() registration.Result {
		if t.exited = api.Finished; err != nil {
			t.exited = api.Failed
			return registration.Result{Code: 1}
		}
		return registration.Result{}
	})
	r.burn()
}

// Kill takes a while, in which the task may still end by itself.
func (r *runner) Kill(job registration.Job) {
	r.exit(job.Seat, upTo(r.random, 200*time.Millisecond), func() registration.Result { return registration.Result{Code: -1, Killed: true} })
}

func (r *runner) exit(seat registration.Seat, after time.Duration, result func() registration.Result) {
	r.running[seat] = true
	r.post(after, func() {
		if r.running[seat] {
			delete(r.running, seat)
			r.node.Exited(seat, result())
		}
	})
}
