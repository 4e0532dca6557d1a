package torture

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/workload"
)

const (
	// patience is how long a cluster without faults has for each thing that it must finish.
	patience = time.Minute
	// lastCalls is the number of new calls that a healed cluster must answer.
	lastCalls = 200
)

// settle requires a healed cluster to finish all work, take new calls, and give back every key.
func (r *run) settle() error {
	r.show("healing")
	if err := r.await(r.unsettled); err != nil {
		return err
	}
	r.show("reading everything back")
	calls := make([]workload.Call, lastCalls)
	for i := range calls {
		calls[i] = r.users.next()
	}
	if err := r.require(calls); err != nil {
		return err
	}
	calls = r.users.workload.Audit()
	return r.await(func() string {
		if err := r.require(calls); err != nil {
			r.abort(err)
		}
		calls = slices.DeleteFunc(calls, func(call workload.Call) bool {
			status := r.users.told.tasks[call.Task.ID]
			return status == "" || status.Final()
		})
		if len(calls) == 0 {
			return ""
		}
		return fmt.Sprintf("%s is %s", calls[0].Task.ID, r.users.told.tasks[calls[0].Task.ID])
	})
}

// await waits until nothing is pending.
func (r *run) await(pending func() string) error {
	what := pending()
	for began := time.Now(); what != "" && r.ctx.Err() == nil; what = pending() {
		if time.Since(began) > patience {
			return breaks(recovers, "after %v without a fault, %s", patience, what)
		}
		sleep(r.ctx, 100*time.Millisecond)
	}
	return context.Cause(r.ctx)
}

// require has the clients make some calls, each of which must be answered.
func (r *run) require(calls []workload.Call) error {
	all, ctx := errgroup.WithContext(r.ctx)
	all.SetLimit(callsAtOnce)
	for i := 0; i < len(calls) && ctx.Err() == nil; i++ {
		all.Go(func() error {
			if err := r.users.try(r.users.clients[i%len(r.users.clients)], calls[i], patience); errors.Is(err, context.DeadlineExceeded) {
				return breaks(recovers, "the call to %v was not answered in %v without a fault: %v", calls[i], patience, err)
			}
			return nil
		})
	}
	return all.Wait()
}

// unsettled names something that the cluster has yet to do, if there is anything.
func (r *run) unsettled() string {
	status, answered := r.users.look()
	if !answered {
		return "the masters do not answer"
	} else if !status.Serving {
		return status.Problems[0]
	}
	for _, m := range status.Members {
		if m.Leaving {
			return m.Name + " has yet to leave its group"
		} else if m.State != api.Ready {
			return fmt.Sprintf("%s is %s", m.Name, m.State)
		}
	}
	for _, shard := range status.Shards {
		if shard.Move != nil || slices.Contains(status.Draining, shard.Owner) {
			return fmt.Sprintf("%s has yet to leave %s", shard.ID, shard.Owner)
		}
	}
	for _, name := range r.cluster.running() {
		if _, listed := status.Member(name); !listed {
			return name + " has been removed, and still runs"
		}
	}
	return ""
}
