package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/transport"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// driver runs a caller, which makes every decision about a call, over a real network and clock.
type driver struct {
	endpoint *transport.Endpoint
	start    time.Time

	mu        sync.Mutex
	caller    *caller.Caller
	rejecting map[string]bool // for each configured master: it does not accept the credential
	alarm     *time.Timer
	alarmAt   time.Duration
}

func startDriver(c *caller.Caller, endpoint *transport.Endpoint, masters []api.Member) *driver {
	d := &driver{endpoint: endpoint, start: time.Now(), caller: c, rejecting: map[string]bool{}, alarmAt: timers.Never}
	for _, master := range masters {
		d.rejecting[master.Name] = false
	}
	d.alarm = time.AfterFunc(timers.Never, d.ring)
	endpoint.Start(d.handle)
	return d
}

// call takes one call to its end.
func (d *driver) call(ctx context.Context, request retry.Call) ([]byte, error) {
	return await(ctx, d, func(done func([]byte, error)) *caller.Call { return d.caller.Start(request, done) })
}

// await starts a call and waits for its end, which the end of the context brings about.
func await[T any](ctx context.Context, d *driver, start func(done func(T, error)) *caller.Call) (result T, err error) {
	if cause := context.Cause(ctx); cause != nil {
		return result, fmt.Errorf("%w: %w", api.ErrNotApplied, cause)
	}
	var call *caller.Call
	ended := make(chan struct{})
	d.drive(func() {
		call = start(func(r T, e error) {
			result, err = r, e
			close(ended)
		})
	})
	select {
	case <-ended:
	case <-ctx.Done():
		d.drive(func() { d.caller.Stop(call, context.Cause(ctx)) })
		<-ended
	}
	return result, err
}

// drive gives the caller one turn.
func (d *driver) drive(input func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	input()
	now := time.Since(d.start)
	if d.caller.Flush(now); d.caller.Deadline() < d.alarmAt {
		d.alarmAt = d.caller.Deadline()
		d.alarm.Reset(d.alarmAt - now)
	}
}

func (d *driver) ring() {
	d.drive(func() {
		d.alarmAt = timers.Never
		d.caller.Advance(time.Since(d.start))
	})
}

func (d *driver) handle(event transport.Event) {
	switch event.Kind {
	case transport.Received:
		replies := d.caller.Parse(event.Frames...)
		d.drive(func() {
			d.setRejecting(event.Peer.Name, false)
			d.caller.Receive(replies)
		})
	case transport.Closed, transport.Unreachable:
		d.drive(func() { d.lose(event.Peer.Name, event.Err) })
	}
}

// lose handles the loss of a connection. If most masters reject the credential, no retry will help.
func (d *driver) lose(name string, cause error) {
	if errors.Is(cause, transport.ErrRejected) && 2*d.setRejecting(name, true) > len(d.rejecting) {
		d.caller.StopAll(fmt.Errorf("%w: %w", api.ErrDenied, cause))
	} else {
		d.caller.Lost(name)
	}
}

// setRejecting returns how many masters reject the credential.
func (d *driver) setRejecting(name string, rejects bool) (count int) {
	if _, configured := d.rejecting[name]; !configured {
		return 0
	}
	d.rejecting[name] = rejects
	for _, rejects := range d.rejecting {
		if rejects {
			count++
		}
	}
	return count
}

func (d *driver) close() {
	d.drive(func() {
		d.caller.Fail(ErrClosed)
		d.alarm.Stop()
	})
	d.endpoint.Close()
}
