package torture

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// told is what the clients have been told of tables and tasks, which their histories leave out.
type told struct {
	tables []string
	tasks  map[string]api.TaskStatus // a status of each that exists, and the final one once it is seen
}

// known is the part of that which binds one call, since it was told before the call began.
type known struct {
	tables []string
	task   api.TaskStatus
}

func newTold() told { return told{tasks: map[string]api.TaskStatus{}} }

func (t *told) before(call workload.Call) known { return known{t.tables, t.tasks[call.Task.ID]} }

// hear takes the end of a call, and returns the breach if it is one.
func (t *told) hear(call workload.Call, before known, got answer, err error) error {
	switch {
	case errors.Is(err, api.ErrNotFound) && before.task != "" && len(t.tasks) < registration.DefaultConfig().KeepEnded/2:
		return breaks(tasksStay, "the call to %v failed: %v", call, err)
	case err != nil:
		return checkFailure(call, err)
	case call.Kind == workload.CreateTable && slices.Contains(t.tables, call.Table):
		return breaks(tablesStay, "%s was created twice", call.Table)
	case call.Kind == workload.CreateTable:
		t.tables = append(t.tables, call.Table)
	case call.Kind == workload.Schema:
		return checkSchema(got.schema, before.tables)
	case call.Kind == workload.SubmitTask:
		return t.show(call.Task.ID, api.Queued, "")
	case call.Kind == workload.GetTask:
		return t.show(call.Task.ID, got.task.Status, before.task)
	}
	return nil
}

func checkSchema(schema api.Schema, created []string) error {
	for _, table := range created {
		if _, listed := slices.BinarySearch(schema.Tables, table); !listed {
			return breaks(tablesStay, "version %d of the schema lacks %s", schema.Version, table)
		}
	}
	return nil
}

func (t *told) show(id string, status, before api.TaskStatus) error {
	switch latest := t.tasks[id]; {
	case isFinal(latest) && status != latest && (status.Final() || isFinal(before)):
		return breaks(tasksStay, "%s was %s, and is now %s", id, latest, status)
	case !isFinal(latest):
		t.tasks[id] = status
	}
	return nil
}

func isFinal(status api.TaskStatus) bool { return status != "" && status.Final() }

// refusals are the causes for which each kind of call may be turned down.
var refusals = map[workload.Kind][]error{
	workload.Get:           {api.ErrNotFound},
	workload.CompareAndSet: {api.ErrMismatch},
	workload.Create:        {api.ErrExists},
	workload.CreateTable:   {api.ErrExists, api.ErrLimit},
	workload.GetTask:       {api.ErrNotFound},
	workload.CancelTask:    {api.ErrNotFound, api.ErrInvalid},
}

// checkFailure accepts a true refusal or a deadline. No election, move or restart is a reason.
func checkFailure(call workload.Call, err error) error {
	causes := refusals[call.Kind]
	if call.Kind >= workload.Move { // the cluster may have changed since the operator looked
		causes = []error{api.ErrInvalid, api.ErrNotFound, api.ErrExists}
	}
	refused := errors.Is(err, api.ErrNotApplied) && slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	if refused || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return breaks(failsTruly, "the call to %v failed: %v", call, err)
}
