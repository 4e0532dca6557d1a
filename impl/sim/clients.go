package sim

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// client is the program of a client or of the operator.
type client struct {
	*process
	caller  *caller.Caller
	masters []api.Member // those that it was opened with
	opened  int
}

func (w *world) newClient(name string, role credentials.Role) *client {
	c := &client{process: w.process(name)}
	c.peer = member.Peer{Name: name, Holder: credentials.Holder{Identity: credentials.Identity{Role: role, Name: name}}}
	c.boot(func() {
		c.program = c
		c.open()
	})
	return c
}

func (c *client) open() {
	w := c.world
	c.masters, c.opened = w.cluster.Masters(), c.opened+1
	var err error
	if c.caller, err = caller.New(caller.Env{
		ID: wire.ClientID(c.name, strconv.Itoa(c.opened), true), Masters: c.masters, Config: w.clientConfig(),
		Net: c.process, Random: c.random, Recorder: w.recorder,
	}); err != nil {
		panic(err)
	}
}

var errClosed = errors.New("the client was closed")

// reopenIfStale does as the manual says, once so many masters have been replaced that a client may
// know none that is healed.
func (c *client) reopenIfStale() {
	w := c.world
	left := slices.DeleteFunc(slices.Clone(c.masters), func(m api.Member) bool { return w.removed(m.Name) })
	if 2*len(left) < w.Masters {
		old := c.caller
		c.open()
		old.Fail(errClosed)
		old.Flush(c.clock.read(w.now))
	}
}

func (c *client) turn(now time.Duration, inputs []input) time.Duration {
	c.caller.Advance(now)
	for _, in := range inputs {
		if in.do != nil {
			in.do()
		} else {
			c.caller.Receive(c.caller.Parse(in.frame))
		}
	}
	c.caller.Flush(now)
	return c.caller.Deadline()
}

func (c *client) lost(peer *process, _ bool) { c.caller.Lost(peer.name) }

// call is a call that is open.
type call struct {
	workload.Call
	client *client
	since  time.Duration
	tables int  // how many were known to exist when it began
	exists bool // its task was known to
}

// deadlines are those that calls have. Zero is none.
var deadlines = []time.Duration{0, 0, 0, 10 * time.Second, 3 * time.Second, time.Second, 200 * time.Millisecond, 20 * time.Millisecond}

// callAtRandom makes the workload's next call.
func (c *client) callAtRandom() {
	if !c.world.healed {
		c.call(c.world.workload.Next(), deadlines[c.random.IntN(len(deadlines))], func([]byte, error) {})
	}
}

// call begins a call, in a turn of the client.
func (c *client) call(wish workload.Call, deadline time.Duration, done caller.Done) {
	w := c.world
	open := &call{wish, c, w.now, len(w.tables), w.task(wish.Task.ID).acknowledged}
	w.open = append(w.open, open)
	w.Calls++
	owner := c.caller
	started := c.start(wish, func(result []byte, err error) {
		w.open = slices.DeleteFunc(w.open, func(other *call) bool { return other == open })
		w.ended(open, result, err)
		done(result, err)
	})
	if deadline > 0 {
		c.post(deadline, func() { owner.Stop(started, context.DeadlineExceeded) })
	}
}

var verbs = map[workload.Kind]wire.Verb{
	workload.Get: wire.Get, workload.Put: wire.Put, workload.Append: wire.Append,
	workload.CompareAndSet: wire.CompareAndSet, workload.Create: wire.Create, workload.Delete: wire.Delete,
}

func (c *client) start(wish workload.Call, done caller.Done) *caller.Call {
	if !wish.Kind.OnKey() {
		return c.caller.Start(request(wish), done)
	}
	return c.caller.Operate(&wire.Operation{
		Verb: verbs[wish.Kind], Table: wish.Table, Key: wish.Key, Value: []byte(wish.Value), Expected: []byte(wish.Expected),
	}, done)
}

func request(wish workload.Call) retry.Call {
	switch wish.Kind {
	case workload.Status:
		return caller.Question(wire.Question{Status: true})
	case workload.Schema:
		return caller.Question(wire.Question{Schema: true})
	case workload.GetTask:
		return caller.Question(wire.Question{Task: &wish.Task.ID})
	case workload.Export:
		return caller.Export(wire.Export{})
	default:
		return caller.Order(order(wish))
	}
}

func order(wish workload.Call) wire.Order {
	switch wish.Kind {
	case workload.CreateTable:
		return wire.Order{CreateTable: &wish.Table}
	case workload.SubmitTask:
		return wire.Order{SubmitTask: &wish.Task}
	case workload.CancelTask:
		return wire.Order{CancelTask: &wish.Task.ID}
	case workload.Move:
		return wire.Order{Move: &wire.Move{Shard: wish.Shard, To: wish.Group}}
	case workload.AbortMove:
		return wire.Order{Abort: &wire.Move{Shard: wish.Shard, Epoch: wish.Epoch}}
	case workload.Drain, workload.StopDraining:
		return wire.Order{Drain: &wire.Drain{Group: wish.Group, Stop: wish.Kind == workload.StopDraining}}
	case workload.AddGroup:
		return wire.Order{AddGroup: wish.Members}
	default:
		return wire.Order{Replace: &wire.Replace{Old: wish.Old, New: wish.Members[0]}}
	}
}
