package retry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	impl "github.com/handoff-protocols/handoff/impl/retry"
)

// client is the client core, a driver, and callers who check what they are told.
type client struct {
	id      impl.ClientID
	callers callers `explore:"ignore"`

	core    *impl.Client
	timers  rig.Timers[impl.TimerID]
	open    []*call
	started int
}

// callers decide which calls are made.
type callers interface {
	steps(c *client) []step
}

// call is an open call.
type call struct {
	operation
	id       impl.CallID
	identity string          // under which it has been sent, if it is a mutation
	history  *histories.Call `explore:"ignore"`
}

func newClient(number, window int, masters impl.Route, c callers) *client {
	id, config := impl.ClientID(fmt.Sprint("c", number)), impl.DefaultClientConfig()
	config.Window = window
	core, err := impl.NewClient(id, config, masters)
	must(err)
	return &client{id: id, callers: c, core: core}
}

func (c *client) member() member { return member{Name: string(c.id), Party: c} }

func (c *client) Receive(m message, out *out) {
	c.drive(out, func(fx *impl.ClientEffects) { c.core.Receive(impl.Reply(m.(reply)), fx) })
}

func (c *client) Waiting() bool { return len(c.open) > 0 }

func (c *client) Steps() []step {
	steps := c.callers.steps(c)
	for _, open := range c.open {
		id := impl.TimerID{Call: open.id}
		if _, set := c.timers[id]; set {
			steps = append(steps, step{Name: "times out on " + callName(open.id), Kind: world.Timer, Do: func(out *out) { c.fire(id, out) }})
		}
		steps = append(steps, step{Name: "reaches the deadline of " + callName(open.id), Kind: world.Fault, Spends: "deadlines", Do: func(out *out) {
			if c.drive(out, func(fx *impl.ClientEffects) { c.core.Stop(open.id, fx) }); slices.Contains(c.open, open) {
				out.Break(endsInTime, "%v is still open", open.operation)
			}
		}})
	}
	if len(c.idleTimers()) > 0 {
		steps = append(steps, step{Name: "lets its sessions go idle", Kind: world.Fault, Spends: "idles", Do: c.idle})
	}
	return steps
}

func (c *client) idleTimers() (ids []impl.TimerID) {
	for id := range c.timers {
		if id.Idle {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b impl.TimerID) int { return strings.Compare(string(a.Call.Session), string(b.Call.Session)) })
	return ids
}

func (c *client) idle(out *out) {
	for range 2 {
		for _, id := range c.idleTimers() {
			c.fire(id, out)
		}
	}
}

func (c *client) fire(id impl.TimerID, out *out) {
	delete(c.timers, id)
	c.drive(out, func(fx *impl.ClientEffects) { c.core.Timeout(id, fx) })
}

// next returns an operation with a new token.
func (c *client) next(f, key string) operation {
	c.started++
	return operation{f, key, fmt.Sprintf("<%s.%d>", c.id, c.started)}
}

func (c *client) start(o operation, history *histories.Call, out *out) {
	c.drive(out, func(fx *impl.ClientEffects) {
		id, err := c.core.Start(o.call(), fx)
		must(err)
		c.open = append(c.open, &call{operation: o, id: id, history: history})
	})
}

// drive gives the core an input and carries out its effects.
func (c *client) drive(out *out, input func(*impl.ClientEffects)) {
	var fx impl.ClientEffects
	fx.Recording = true
	input(&fx)
	rig.Record(&fx.Effects, out)
	for _, r := range fx.Send {
		if r.Kind == impl.Mutation {
			c.checkIdentity(r, out)
		}
		out.Send(party(r.To), request(r))
	}
	c.timers.Update(fx.Timers)
	for _, e := range fx.Ended {
		c.end(e, out)
	}
}

func (c *client) checkIdentity(r impl.Request, out *out) {
	identity := fmt.Sprintf("%s, epoch %d, lowest %d", callName(r.Call), r.Epoch, r.Lowest)
	at := slices.IndexFunc(c.open, func(open *call) bool { return open.operation == parse(r.Body) })
	if at < 0 || c.open[at].identity != "" && c.open[at].identity != identity {
		out.Break(oneIdentity, "%s is sent anew as %s", r.Body, identity)
		return
	}
	c.open[at].identity = identity
}

func (c *client) end(e impl.Ending, out *out) {
	at := slices.IndexFunc(c.open, func(open *call) bool { return open.id == e.Call })
	if at < 0 {
		out.Break(trueEnding, "%s ends, but is not open", callName(e.Call))
		return
	}
	ended := c.open[at]
	c.open = slices.Delete(c.open, at, at+1)
	if want := ended.outcome(string(e.Result)); e.Outcome != want {
		out.Break(trueEnding, "%v ends as %v with the result %q, which makes it %v", ended.operation, e.Outcome, e.Result, want)
	}
	if ended.history != nil {
		ended.record(e)
	}
}

// outcome returns the only outcome that a result, or the lack of one, can support.
func (c *call) outcome(result string) impl.Outcome {
	switch {
	case strings.HasPrefix(result, c.done()):
		return impl.Applied
	case result == c.refused() || result == "" && c.identity == "":
		return impl.NotApplied
	case result == "":
		return impl.Unknown
	default:
		return 0 // it is another call's
	}
}

func (c *call) record(e impl.Ending) {
	switch {
	case e.Outcome == impl.NotApplied:
		c.history.Fail()
	case e.Outcome == impl.Unknown:
		c.history.Info()
	case c.f == "get":
		c.history.OK(strings.TrimPrefix(string(e.Result), c.done()))
	default:
		c.history.OK(nil)
	}
}
