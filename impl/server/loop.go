package server

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/node"
	"github.com/handoff-protocols/handoff/impl/internal/replica"
	"github.com/handoff-protocols/handoff/impl/internal/transport"
)

// loop is the one goroutine that touches a member.
type loop struct {
	base  *member.Base
	node  *node.Node // nil for a master
	log   *slog.Logger
	start time.Time

	// A full queue stops the reading of connections, which is the back-pressure. Members have one of
	// their own, so that no flood of requests can cost a group its leader.
	fromMembers, fromClients chan transport.Event
	calls                    chan func()
	ended                    chan struct{}
	end                      func()

	events   []transport.Event
	pending  []func()
	retiring time.Duration // when to stop at the latest, or zero
	warnings rate.Sometimes
	metrics  *metrics
}

const (
	queueLength = 64
	// turnBytes is the input at which a turn takes no more from clients.
	turnBytes = 4 << 20
)

func newLoop(log *slog.Logger) *loop {
	l := &loop{
		log: log, start: time.Now(), calls: make(chan func()), ended: make(chan struct{}),
		fromMembers: make(chan transport.Event, queueLength), fromClients: make(chan transport.Event, queueLength),
		warnings: rate.Sometimes{First: 10, Interval: 10 * time.Second},
	}
	l.end = sync.OnceFunc(func() { close(l.ended) })
	return l
}

// now reads the clock for one turn.
//
// It also lifts the logical clock to the time of day. Causality alone leaves the last steps of a
// deposed leader unordered against its successor's first. Leases keep the two apart in time, and this
// keeps them apart in the merged history, as long as the hosts' clocks differ by less than the gap.
func (l *loop) now(recorder *histories.Recorder) time.Duration {
	now := time.Now()
	if recorder != nil {
		recorder.Observe(uint64(now.UnixMicro()))
	}
	return now.Sub(l.start)
}

func (l *loop) deliver(event transport.Event) {
	queue := l.fromMembers
	if event.Kind != transport.Unreachable && !event.Peer.Identity.Role.IsMember() {
		queue = l.fromClients
	}
	select {
	case queue <- event:
	case <-l.ended:
	}
}

// post has a function called in a turn, unless the loop has ended.
func (l *loop) post(call func()) {
	select {
	case l.calls <- call:
	case <-l.ended:
	}
}

func (l *loop) run() error {
	defer l.base.Replica.Close()
	alarm := time.NewTimer(0)
	for {
		l.collect(alarm)
		began := l.now(l.base.Recorder)
		if err := l.turn(began); err != nil || l.retired() {
			return err
		}
		now := time.Since(l.start)
		l.metrics.observeTurn(now - began)
		alarm.Reset(l.base.Deadline() - now)
	}
}

// collect waits for one input, and then takes what else is there.
func (l *loop) collect(alarm *time.Timer) {
	select {
	case event := <-l.fromMembers:
		l.events = append(l.events, event)
	case event := <-l.fromClients:
		l.events = append(l.events, event)
	case call := <-l.calls:
		l.pending = append(l.pending, call)
	case <-alarm.C:
	}
	for range len(l.fromMembers) {
		l.events = append(l.events, <-l.fromMembers)
	}
	for size, waiting := 0, len(l.fromClients); waiting > 0 && size < turnBytes; waiting-- {
		l.events = append(l.events, <-l.fromClients)
		for _, frame := range l.events[len(l.events)-1].Frames {
			size += len(frame)
		}
	}
}

func (l *loop) turn(now time.Duration) error {
	l.base.Advance(now)
	for _, event := range l.events {
		l.handle(event)
	}
	for _, call := range l.pending {
		call()
	}
	clear(l.events)
	l.events, l.pending = l.events[:0], nil
	return l.base.Flush()
}

func (l *loop) handle(event transport.Event) {
	switch peer := (member.Peer{Name: event.Peer.Name, Holder: event.Peer.Holder}); {
	case event.Kind == transport.Closed:
		l.base.Closed(peer)
	case event.Kind == transport.Unreachable && errors.Is(event.Err, transport.ErrRefused):
		l.base.Refused(peer.Name)
	default:
		for _, frame := range event.Frames {
			if err := l.base.Receive(peer, frame); err != nil {
				l.warnings.Do(func() { l.log.Warn("dropped a message", "from", peer.Identity, "why", err) })
			}
		}
	}
}

// retire gives a leader's successor a moment to take over.
func (l *loop) retire() {
	if l.retiring = l.base.Now + 1; l.base.Replica.Resign() {
		l.retiring += replica.DefaultElectionTimeout
	}
	l.base.ReportSoon()
}

func (l *loop) retired() bool {
	leader := l.base.Replica.Leader()
	return l.retiring > 0 && (l.base.Now+1 >= l.retiring || leader != "" && leader != l.base.Self.Name)
}
