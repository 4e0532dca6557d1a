package main

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// writers is the number of callers that write through an outage or a move.
const writers = 8

// fault takes a server away, and returns the function that brings it back.
type fault func(*process) (heal func() error, err error)

func crash(p *process) (func() error, error) {
	p.kill()
	return p.start, nil
}

// freeze is a silent partition, as the others see it: connections stay open, and nothing answers.
func freeze(p *process) (func() error, error) {
	return func() error { return p.signal(syscall.SIGCONT) }, p.signal(syscall.SIGSTOP)
}

// outage measures the longest time without an acknowledged write when the leader is taken away.
func outage(strike fault) func(*bench, string) error {
	return func(b *bench, name string) error {
		if err := b.openStores(); err != nil {
			return err
		}
		t := newTally(name, milliseconds)
		t.Doubts = map[string]int{}
		if err := alternate(b, b.stores, func(s store) error { return b.measureGap(t, s, strike) }); err != nil {
			return err
		}
		return b.report(t.sum())
	}
}

func (b *bench) measureGap(t *tally, s store, strike fault) error {
	leader, err := s.leader()
	if err != nil {
		return err
	}
	var doubts atomic.Int64
	l := startLoad(writers, func(caller int) error {
		n, err := s.insist(b.ctx, caller, keyName(rand.N(b.keys)), randomValue(valueBytes))
		doubts.Add(int64(n))
		return err
	})
	b.pause(2*warmUp + rand.N(warmUp)) // at no fixed point between heartbeats
	heal, err := strike(leader)
	struck := l.now() + 20*time.Millisecond // a signal takes a moment
	resumed := b.await(func() error {
		if time.Duration(l.latest.Load()) < struck {
			return errors.New("writes do not resume")
		}
		return nil
	})
	if err := cmp.Or(err, resumed); err != nil {
		return err
	}
	calls, err := l.stop(warmUp)
	t.add(s, inMilliseconds(longestGap(calls)), calls)
	t.Doubts[s.name()] += int(doubts.Load())
	if err := cmp.Or(err, heal()); err != nil {
		return err
	}
	b.pause(time.Second) // until its absence has been noticed, it would count as ready
	return s.ready()
}

func longestGap(calls []span) (gap time.Duration) {
	slices.SortFunc(calls, func(a, b span) int { return cmp.Compare(a.end, b.end) })
	for i := 1; i < len(calls); i++ {
		gap = max(gap, calls[i].end-calls[i-1].end)
	}
	return gap
}
