package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/transport"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// driver runs the retry core, which makes every decision about a call, over a real network and clock.
type driver struct {
	endpoint *transport.Endpoint
	recorder *histories.Recorder
	steps    *histories.Node
	start    time.Time

	mu        sync.Mutex
	core      *retry.Client
	fx        retry.ClientEffects
	calls     map[retry.CallID]*call
	addresses map[string]string // as the endpoint has been told
	rejecting map[string]bool   // for each configured master: it does not accept the credential
	timers    timers.Set[retry.TimerID]
	alarm     *time.Timer
	alarmAt   time.Duration
	random    *rand.Rand
	frame     []byte
	failure   error // why no call can start any more
}

type call struct {
	latest  retry.Request // without its body
	stopped error
	ended   chan retry.Ending
}

func startDriver(id retry.ClientID, core *retry.Client, endpoint *transport.Endpoint, config Config) *driver {
	d := &driver{
		endpoint: endpoint, recorder: config.Recorder, start: time.Now(), core: core, calls: map[retry.CallID]*call{},
		addresses: map[string]string{}, rejecting: map[string]bool{}, alarmAt: timers.Never,
		random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
	}
	if d.fx.Recording = d.recorder != nil; d.fx.Recording {
		d.steps = d.recorder.Node(string(id), 1)
	}
	for _, master := range config.Masters {
		d.rejecting[master.Name] = false
		endpoint.Learn(master.Name, master.Address)
	}
	d.alarm = time.AfterFunc(timers.Never, d.ring)
	endpoint.Start(d.handle)
	return d
}

// call takes one call to its end.
func (d *driver) call(ctx context.Context, request retry.Call) ([]byte, error) {
	c := &call{ended: make(chan retry.Ending, 1)}
	var id retry.CallID
	err := context.Cause(ctx)
	d.drive(func() {
		if err = cmp.Or(err, d.failure); err != nil {
			return
		}
		if id, err = d.core.Start(request, &d.fx); err != nil {
			err = fmt.Errorf("%w: %w", api.ErrLimit, err)
		} else {
			d.calls[id] = c
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", api.ErrNotApplied, err)
	}
	var ending retry.Ending
	select {
	case ending = <-c.ended:
	case <-ctx.Done():
		d.drive(func() { d.stop(id, context.Cause(ctx)) })
		ending = <-c.ended
	}
	return ending.Result, errorOf(ending, c.stopped)
}

func (d *driver) stop(id retry.CallID, why error) {
	if c := d.calls[id]; c != nil {
		c.stopped = why
		d.core.Stop(id, &d.fx)
	}
}

func (d *driver) stopAll(why error) {
	for id := range d.calls {
		d.stop(id, why)
	}
}

// drive gives the core some input and carries out the effects.
func (d *driver) drive(input func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	input()
	var clock uint64
	if d.recorder != nil {
		if err := d.steps.Record(d.fx.Local...); err != nil && d.failure == nil {
			d.failure, d.fx.Send = fmt.Errorf("recording: %w", err), nil
			d.stopAll(d.failure)
		}
		clock = d.recorder.Lamport()
	}
	for i := range d.fx.Send {
		d.send(&d.fx.Send[i], clock)
	}
	for _, ending := range d.fx.Ended {
		d.calls[ending.Call].ended <- ending
		delete(d.calls, ending.Call)
	}
	now := time.Since(d.start)
	if d.timers.Update(d.fx.Timers, now, d.random); d.timers.Deadline() < d.alarmAt && d.failure == nil {
		d.alarmAt = d.timers.Deadline()
		d.alarm.Reset(d.alarmAt - now)
	}
	d.fx.Reset()
}

// send leaves a request that cannot be queued to its time-out.
func (d *driver) send(request *retry.Request, clock uint64) {
	name, address := wire.SplitNodeID(request.To)
	if _, configured := d.rejecting[name]; !configured && d.addresses[name] != address {
		d.addresses[name] = address
		d.endpoint.Learn(name, address)
	}
	d.frame = wire.Frame{Kind: wire.RequestKind, Clock: clock, Body: wire.Encode(request)}.Append(d.frame[:0])
	d.endpoint.Send(name, d.frame)
	if c := d.calls[request.Call]; c != nil {
		c.latest, c.latest.Body = *request, nil
	}
}

func (d *driver) ring() {
	d.drive(func() {
		d.alarmAt = timers.Never
		d.timers.Fire(time.Since(d.start), func(id retry.TimerID) { d.core.Timeout(id, &d.fx) })
	})
}

func (d *driver) handle(event transport.Event) {
	switch event.Kind {
	case transport.Received:
		replies := d.parse(event.Frames)
		d.drive(func() {
			d.setRejecting(event.Peer.Name, false)
			for _, reply := range replies {
				d.core.Receive(reply, &d.fx)
			}
		})
	case transport.Closed, transport.Unreachable:
		d.drive(func() { d.lose(event.Peer.Name, event.Err) })
	}
}

func (d *driver) parse(frames [][]byte) []retry.Reply {
	replies := make([]retry.Reply, 0, len(frames))
	for _, bytes := range frames {
		frame, err := wire.ParseFrame(bytes)
		if err != nil || frame.Kind != wire.ReplyKind {
			continue
		}
		if reply, err := wire.Decode[retry.Reply](frame.Body); err == nil {
			replies = append(replies, reply)
		}
		if d.recorder != nil {
			d.recorder.Observe(frame.Clock)
		}
	}
	return replies
}

// lose handles the loss of a connection. If most masters reject the credential, no retry will help.
func (d *driver) lose(name string, cause error) {
	if errors.Is(cause, transport.ErrRejected) && 2*d.setRejecting(name, true) > len(d.rejecting) {
		d.stopAll(fmt.Errorf("%w: %w", api.ErrDenied, cause))
		return
	}
	for _, c := range d.calls {
		if to, _ := wire.SplitNodeID(c.latest.To); to == name {
			d.core.Undelivered(c.latest, &d.fx)
		}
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

func (d *driver) learn(shard retry.ShardID, route retry.Route) {
	d.drive(func() { d.core.Learn(shard, route) })
}

func (d *driver) close() {
	d.drive(func() {
		d.failure = ErrClosed
		d.stopAll(ErrClosed)
		d.alarm.Stop()
	})
	d.endpoint.Close()
}
