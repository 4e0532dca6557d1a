// Package caller is all of a client but its sockets and goroutines: it drives the retry core, looks
// tables up, and records what it does.
//
// Like a member, a Caller has no clock or I/O of its own. Its owner repeats one turn: any inputs,
// [Caller.Flush], and a sleep until [Caller.Deadline].
package caller

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// Env is all that a Caller takes from outside.
type Env struct {
	ID       retry.ClientID
	Masters  []api.Member
	Config   retry.ClientConfig
	Net      Network
	Random   *rand.Rand
	Recorder *histories.Recorder // nil unless the client records
}

// Network carries frames to named members, or loses them.
type Network interface {
	// Send does not keep the frame.
	Send(to string, frame []byte) bool
	Learn(name, address string)
}

// Caller takes calls to their ends. It is not safe for concurrent use.
type Caller struct {
	env       Env
	steps     *histories.Node
	core      *retry.Client
	fx        retry.ClientEffects
	ended     []retry.Ending
	calls     map[retry.CallID]*Call
	tables    map[string]knownTable
	addresses map[string]string // as the network has been told
	timers    timers.Set[retry.TimerID]
	frame     []byte
	failure   error // why no call can start any more
}

// Call is an open call, which may take several of the core's, one after another.
type Call struct {
	id      retry.CallID
	latest  retry.Request // without its body
	stopped error
	done    Done
}

// Done gets the end of a call, once. It may start and stop calls.
type Done func(result []byte, err error)

// New returns a caller that knows only where the masters are.
func New(env Env) (_ *Caller, err error) {
	c := &Caller{env: env, calls: map[retry.CallID]*Call{}, tables: map[string]knownTable{}, addresses: map[string]string{}}
	var masters retry.Route
	for _, master := range env.Masters {
		masters = append(masters, wire.NodeID(master))
		env.Net.Learn(master.Name, master.Address)
	}
	if c.fx.Recording = env.Recorder != nil; c.fx.Recording {
		c.steps = env.Recorder.Node(string(env.ID), 1)
	}
	c.core, err = retry.NewClient(env.ID, env.Config, masters)
	return c, err
}

// Start begins a call.
func (c *Caller) Start(request retry.Call, done Done) *Call {
	call := &Call{}
	c.begin(call, request, done)
	return call
}

func (c *Caller) begin(call *Call, request retry.Call, done Done) {
	err := cmp.Or(call.stopped, c.failure)
	if err != nil {
		done(nil, fmt.Errorf("%w: %w", api.ErrNotApplied, err))
	} else if call.id, err = c.core.Start(request, &c.fx); err != nil {
		done(nil, fmt.Errorf("%w: %w: %w", api.ErrNotApplied, api.ErrLimit, err))
	} else {
		c.calls[call.id], call.done = call, done
	}
}

// Stop ends a call as its deadline does, unless it has ended.
func (c *Caller) Stop(call *Call, why error) {
	if c.calls[call.id] == call {
		call.stopped = why
		c.core.Stop(call.id, &c.fx)
	}
}

// StopAll stops every open call.
func (c *Caller) StopAll(why error) {
	for _, call := range c.open(func(*Call) bool { return true }) {
		c.Stop(call, why)
	}
}

// Fail stops every open call, and refuses all later ones.
func (c *Caller) Fail(why error) {
	c.failure = why
	c.StopAll(why)
}

// open returns some of the open calls, in a fixed order.
func (c *Caller) open(chosen func(*Call) bool) (calls []*Call) {
	for _, call := range c.calls {
		if chosen(call) {
			calls = append(calls, call)
		}
	}
	slices.SortFunc(calls, func(a, b *Call) int {
		return cmp.Or(cmp.Compare(a.id.Session, b.id.Session), cmp.Compare(a.id.Sequence, b.id.Sequence))
	})
	return calls
}

// Parse reads the replies among some frames. It is the one method that any goroutine may call.
func (c *Caller) Parse(frames ...[]byte) []retry.Reply {
	replies := make([]retry.Reply, 0, len(frames))
	for _, bytes := range frames {
		frame, err := wire.ParseFrame(bytes)
		if err != nil || frame.Kind != wire.ReplyKind {
			continue
		}
		if reply, err := wire.Decode[retry.Reply](frame.Body); err == nil {
			replies = append(replies, reply)
		}
		if c.env.Recorder != nil {
			c.env.Recorder.Observe(frame.Clock)
		}
	}
	return replies
}

// Receive handles replies.
func (c *Caller) Receive(replies []retry.Reply) {
	for _, reply := range replies {
		c.core.Receive(reply, &c.fx)
	}
}

// Lost says that the connection to a member has ended, or could not be made.
func (c *Caller) Lost(name string) {
	for _, call := range c.open(func(call *Call) bool { to, _ := wire.SplitNodeID(call.latest.To); return to == name }) {
		c.core.Undelivered(call.latest, &c.fx)
	}
}

// Advance fires the timers that are due.
func (c *Caller) Advance(now time.Duration) {
	c.timers.Fire(now, func(id retry.TimerID) { c.core.Timeout(id, &c.fx) })
}

// Deadline returns when Advance and Flush are due.
func (c *Caller) Deadline() time.Duration {
	if c.failure != nil {
		return timers.Never
	}
	return c.timers.Deadline()
}

// Flush ends a turn: it records, sends, and ends calls, until that has started nothing more.
func (c *Caller) Flush(now time.Duration) {
	for again := true; again; again = len(c.ended) > 0 {
		clock := c.record()
		for i := range c.fx.Send {
			c.send(&c.fx.Send[i], clock)
		}
		c.timers.Update(c.fx.Timers, now, c.env.Random)
		c.ended, c.fx.Ended = c.fx.Ended, c.ended
		c.fx.Reset()
		for _, ending := range c.ended {
			call := c.calls[ending.Call]
			delete(c.calls, ending.Call)
			call.done(ending.Result, errorOf(ending, call.stopped))
		}
	}
}

// record writes the core's steps, and returns the logical clock.
func (c *Caller) record() uint64 {
	if c.env.Recorder == nil {
		return 0
	}
	if err := c.steps.Record(c.fx.Local...); err != nil && c.failure == nil {
		c.fx.Send = nil
		c.Fail(fmt.Errorf("recording: %w", err))
	}
	return c.env.Recorder.Lamport()
}

// send leaves a request that cannot be queued to its time-out. The addresses that the client was
// given for masters stay in force.
func (c *Caller) send(request *retry.Request, clock uint64) {
	name, address := wire.SplitNodeID(request.To)
	if c.addresses[name] != address {
		if c.addresses[name] = address; !slices.ContainsFunc(c.env.Masters, func(m api.Member) bool { return m.Name == name }) {
			c.env.Net.Learn(name, address)
		}
	}
	c.frame = wire.AppendTo(wire.Frame{Kind: wire.RequestKind, Clock: clock}.Append(c.frame[:0]), request)
	c.env.Net.Send(name, c.frame)
	if call := c.calls[request.Call]; call != nil {
		call.latest, call.latest.Body = *request, nil
	}
}
