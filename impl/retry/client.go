package retry

import (
	"errors"
	"fmt"

	"github.com/handoff-protocols/handoff/impl/core"
)

// Client is the core of a client. It keeps nothing on disk.
type Client struct {
	id     ClientID
	config ClientConfig

	routes   map[ShardID]*route
	sessions map[SessionID]*session
	roomy    map[ShardID][]*session // those that can take a call; the last is used first
	made     uint64                 // the number of sessions so far
	open     int                    // the number of open calls
}

// ClientEffects are what a [Client] asks of its driver. It proposes nothing.
type ClientEffects struct {
	core.Effects[struct{}, Request, TimerID]
	Ended []Ending
}

// Reset empties the effects and keeps their memory.
func (fx *ClientEffects) Reset() {
	fx.Effects.Reset()
	fx.Ended = fx.Ended[:0]
}

// TimerID names the timer of a call or, if Idle is set, that of its session.
type TimerID struct {
	Call CallID
	Idle bool
}

// Call is what a caller asks for. Its Kind is Mutation, Read, Export or Lookup.
type Call struct {
	Kind  Kind
	Shard ShardID
	Body  []byte
}

// Ending is the end of a call. Each call has exactly one.
type Ending struct {
	Call    CallID
	Outcome Outcome
	// Status is why: at a deadline, it is the latest recoverable error.
	Status Status
	Result []byte
}

// ErrTooManyCalls refuses a call while ClientConfig.MaxCalls are open. The call is not applied.
var ErrTooManyCalls = errors.New("too many calls are open")

// NewClient returns a client that knows only where the masters are.
func NewClient(id ClientID, config ClientConfig, masters Route) (*Client, error) {
	switch {
	case id == "" || len(id) > MaxClientID:
		return nil, fmt.Errorf("a client's ID must have from 1 to %d bytes, not %d", MaxClientID, len(id))
	case config.Window < 1 || config.Window > Window:
		return nil, fmt.Errorf("a client's window must be from 1 to %d, not %d", Window, config.Window)
	case len(masters) == 0:
		return nil, errors.New("a client needs the address of a master")
	}
	c := &Client{id: id, config: config, routes: map[ShardID]*route{}, sessions: map[SessionID]*session{}, roomy: map[ShardID][]*session{}}
	c.Learn(Masters, masters)
	return c, nil
}

// Start begins a call. If it returns an error, nothing was sent.
func (c *Client) Start(request Call, fx *ClientEffects) (CallID, error) {
	switch {
	case !request.Kind.isCall():
		return CallID{}, fmt.Errorf("a caller cannot make a request of kind %v", request.Kind)
	case c.open >= c.config.MaxCalls:
		return CallID{}, ErrTooManyCalls
	}
	t := c.place(request, fx)
	t.local("Start", kind(request.Kind))
	t.attempt()
	return t.id, nil
}

// Stop ends a call at its caller's deadline, unless it has ended.
func (c *Client) Stop(id CallID, fx *ClientEffects) {
	if t, open := c.turn(id, fx); open {
		t.giveUp("ReachDeadline", t.setback, nil)
	}
}

// Receive handles a reply.
func (c *Client) Receive(reply Reply, fx *ClientEffects) {
	if t, open := c.turn(reply.Call, fx); open {
		t.classify(reply)
	}
}

// Undelivered says that the connection failed before a request was answered. It only spares the
// wait for a time-out: the request may still have arrived.
func (c *Client) Undelivered(r Request, fx *ClientEffects) { c.Receive(r.reply(NoAnswer), fx) }

// Timeout says that a timer has fired.
func (c *Client) Timeout(id TimerID, fx *ClientEffects) {
	if id.Idle {
		c.checkIdle(id, fx)
	} else if t, open := c.turn(id.Call, fx); open {
		if t.awaited != 0 {
			t.reroute(Reply{Status: NoAnswer})
		}
		t.attempt()
	}
}
