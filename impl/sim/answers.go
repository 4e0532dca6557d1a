package sim

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// ended judges the end of a call, as far as the history does not hold it.
func (w *world) ended(c *call, result []byte, err error) {
	w.log("%s: %v: %v", c.client.name, c.Call, err)
	var value []byte
	if err == nil {
		value, err = w.answered(c, result)
	}
	if errors.Is(err, api.ErrUnknown) {
		w.InDoubt++
	}
	if err != nil && !w.excuses(c, err) {
		w.breaks(failsTruly, "%s's call to %v failed: %v", c.client.name, c.Call, err)
	}
	w.workload.Ended(c.Call, string(value), err)
}

// answered returns the value of a Get.
func (w *world) answered(c *call, result []byte) ([]byte, error) {
	switch c.Kind {
	case workload.Get:
		lookup, err := wire.Decode[wire.Lookup](result)
		return lookup.Value, err
	case workload.CreateTable:
		if slices.Contains(w.tables, c.Table) {
			w.breaks(tablesStay, "%s was created twice", c.Table)
		}
		w.tables = append(w.tables, c.Table)
	case workload.Schema:
		schema, err := wire.Decode[api.Schema](result)
		if at := slices.IndexFunc(w.tables[:c.tables], func(table string) bool { return !slices.Contains(schema.Tables, table) }); at >= 0 {
			w.breaks(tablesStay, "%s was shown a schema without %s", c.client.name, w.tables[at])
		}
		return nil, err
	case workload.SubmitTask:
		w.task(c.Task.ID).acknowledged = true
	case workload.GetTask:
		shown, err := wire.Decode[api.Task](result)
		w.show(shown, c.since)
		return nil, err
	}
	return nil, nil
}

// excuses reports whether a call may fail with an error. No election, move or restart is a reason.
func (w *world) excuses(c *call, err error) bool {
	switch is := func(cause error) bool { return errors.Is(err, cause) }; {
	case is(context.DeadlineExceeded), is(errClosed):
		return true
	case is(caller.ErrExpired):
		return w.SessionLife > 0
	case !is(api.ErrNotApplied):
		return false
	case c.Kind == workload.CompareAndSet:
		return is(api.ErrMismatch)
	case c.Kind == workload.Create, c.Kind == workload.CreateTable:
		return is(api.ErrExists)
	case c.Kind == workload.GetTask, c.Kind == workload.CancelTask:
		return is(api.ErrNotFound) && !c.exists || is(api.ErrInvalid) && c.Kind == workload.CancelTask
	default: // the cluster may have changed since the operator looked
		return c.Kind >= workload.Move && (is(api.ErrInvalid) || is(api.ErrNotFound) || is(api.ErrExists))
	}
}
