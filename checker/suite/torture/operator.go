package torture

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/workload"
)

const (
	operateEvery = 400 * time.Millisecond
	// operatorLimit is the deadline of each of the operator's calls.
	operatorLimit = 3 * time.Second
)

// operate gives orders until the context ends: any at a steady pace, and a move when it is nudged.
func (u *users) operate(ctx context.Context) {
	for tick := time.Tick(operateEvery); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-u.nudged:
			u.give(func(status api.Status) (workload.Call, bool) { return u.workload.Order(workload.Move, status) })
		case <-tick:
			u.give(u.workload.Operate)
		}
	}
}

func (u *users) nudge() {
	select {
	case u.nudged <- struct{}{}:
	default:
	}
}

func (u *users) give(choose func(api.Status) (workload.Call, bool)) {
	status, answered := u.look()
	if !answered {
		return
	}
	u.mu.Lock()
	call, sensible := choose(status)
	u.mu.Unlock()
	if !sensible {
		return
	}
	if err := u.plan(call); err != nil {
		u.abort(err)
		return
	}
	_ = u.try(u.operator, call, operatorLimit) // whatever became of it, a later look shows
}

// plan gives addresses to the members that a call adds.
func (u *users) plan(call workload.Call) (err error) {
	if len(call.Members) > 0 {
		u.planned = append(u.planned, call)
	}
	for i := 0; i < len(call.Members) && err == nil; i++ {
		var taken []api.Member
		for _, planned := range u.planned {
			taken = append(taken, planned.Members...)
		}
		call.Members[i].Address, err = u.cluster.freeAddress(taken)
	}
	return err
}

// look asks for the status, and starts the new members that it lists.
func (u *users) look() (status api.Status, answered bool) {
	ctx, cancel := context.WithTimeout(u.ctx, operatorLimit)
	defer cancel()
	status, err := u.operator.Status(ctx)
	if err != nil {
		return status, false
	}
	u.planned = slices.DeleteFunc(u.planned, func(call workload.Call) bool {
		if _, listed := status.Member(call.Members[0].Name); !listed {
			return false
		}
		if err := u.cluster.add(call.Kind == workload.AddGroup, call.Members); err != nil {
			u.abort(err)
		}
		u.counts.add("joins", int64(len(call.Members)))
		return true
	})
	u.mu.Lock()
	defer u.mu.Unlock()
	u.counts.add("moves", movesIn(status)-movesIn(u.status))
	u.status = status
	return status, true
}

func (u *users) latestStatus() api.Status {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.status
}

// movesIn counts the moves that have begun, aborted ones too. A shard starts at epoch 1.
func movesIn(status api.Status) (moves int64) {
	for _, shard := range status.Shards {
		moves += int64(shard.Epoch) - 1
	}
	return moves
}

func order(ctx context.Context, c *client.Client, call workload.Call) error {
	switch call.Kind {
	case workload.Move:
		_, err := c.Move(ctx, call.Shard, call.Group)
		return err
	case workload.AbortMove:
		return c.AbortMove(ctx, call.Shard, call.Epoch)
	case workload.Drain:
		return c.Drain(ctx, call.Group)
	case workload.StopDraining:
		return c.StopDraining(ctx, call.Group)
	case workload.AddGroup:
		return c.AddGroup(ctx, call.Members)
	case workload.Replace:
		return c.Replace(ctx, call.Old, call.Members[0])
	default:
		return fmt.Errorf("torture cannot make a call to %v", call.Kind)
	}
}
