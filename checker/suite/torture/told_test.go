package torture

import (
	"context"
	"errors"
	"testing"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/workload"
)

func TestWhatClientsMayBeTold(t *testing.T) {
	task := func(kind workload.Kind, id string) workload.Call {
		return workload.Call{Kind: kind, Task: api.TaskSpec{ID: id}}
	}
	shown := func(status api.TaskStatus) answer { return answer{task: api.Task{Status: status}} }
	refused := func(cause error) error { return errors.Join(api.ErrNotApplied, cause) }
	create, heard := workload.Call{Kind: workload.CreateTable, Table: "t"}, newTold()
	for i, step := range []struct {
		call workload.Call
		got  answer
		err  error
		rule string
	}{
		{call: create},
		{call: create, err: refused(api.ErrExists)},
		{call: create, rule: tablesStay},
		{call: workload.Call{Kind: workload.Schema}, got: answer{schema: api.Schema{Tables: []string{"s", "t"}}}},
		{call: workload.Call{Kind: workload.Schema}, rule: tablesStay},
		{call: workload.Call{Kind: workload.Put}, err: errors.Join(api.ErrUnknown, context.DeadlineExceeded)},
		{call: workload.Call{Kind: workload.Put}, err: refused(api.ErrNoTable), rule: failsTruly},
		{call: workload.Call{Kind: workload.Create}, err: errors.Join(api.ErrUnknown, api.ErrExists), rule: failsTruly},
		{call: task(workload.GetTask, "a"), err: refused(api.ErrNotFound)},
		{call: task(workload.SubmitTask, "a")},
		{call: task(workload.GetTask, "a"), err: refused(api.ErrNotFound), rule: tasksStay},
		{call: task(workload.GetTask, "a"), got: shown(api.Unreachable)},
		{call: task(workload.GetTask, "a"), got: shown(api.Finished)},
		{call: task(workload.GetTask, "a"), got: shown(api.Running), rule: tasksStay},
		{call: task(workload.GetTask, "a"), got: shown(api.Gone), rule: tasksStay},
	} {
		if b, _ := errors.AsType[breach](heard.hear(step.call, heard.before(step.call), step.got, step.err)); b.rule != step.rule {
			t.Errorf("step %d broke %q, want %q", i, b.rule, step.rule)
		}
	}
}
