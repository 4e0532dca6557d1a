package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/handoff-protocols/handoff/impl/folder"
)

// store is a side that is replicated three times.
type store interface {
	side
	// get is linearizable.
	get(ctx context.Context, caller int, key string) ([]byte, error)
	// insist puts through an outage, and counts the attempts whose outcome is unknown.
	insist(ctx context.Context, caller int, key string, value []byte) (doubts int, err error)
	leader() (*process, error)
	// ready waits until every member takes part.
	ready() error
}

// openStores starts handoff and etcd unless they run, and gives each key a value.
func (b *bench) openStores() error {
	if b.stores != nil {
		return nil
	}
	ours, err := b.startCluster(folder.Shape{Groups: 1})
	if err != nil {
		return err
	}
	if b.stores = []store{ours}; !b.alone {
		theirs, err := b.startEtcd()
		if err != nil {
			return err
		}
		b.stores = append(b.stores, theirs)
	}
	for _, s := range b.stores {
		if err := b.fill(s, b.keys); err != nil {
			return err
		}
		b.settle(s.servers())
	}
	return nil
}

func (b *bench) closeStores() {
	for _, s := range b.stores {
		s.close()
	}
	b.stores = nil
}

// operation is a call on one key.
type operation func(ctx context.Context, s store, caller int, key string) error

func put(ctx context.Context, s store, caller int, key string) error {
	return s.put(ctx, caller, key, randomValue(valueBytes))
}

func get(ctx context.Context, s store, caller int, key string) error {
	value, err := s.get(ctx, caller, key)
	if err == nil && len(value) != valueBytes {
		return fmt.Errorf("the value of %s has %d bytes", key, len(value))
	}
	return err
}

func throughput(callers int, op operation) func(*bench, string) error {
	return func(b *bench, name string) error {
		if err := b.openStores(); err != nil {
			return err
		}
		t := newTally(name, perSecond)
		if err := alternate(b, b.stores, func(s store) error { return b.measureRate(t, s, callers, op) }); err != nil {
			return err
		}
		return b.report(t.sum())
	}
}

func (b *bench) measureRate(t *tally, s store, callers int, op operation) error {
	used := processorTime(s.servers())
	l := startLoad(callers, func(caller int) error { return op(b.ctx, s, caller, keyName(rand.N(b.keys))) })
	b.pause(warmUp + b.period)
	until := l.now()
	calls, err := l.stop(0)
	t.cpu[s.name()] += processorTime(s.servers()) - used
	t.calls[s.name()] += len(calls)
	calls = slices.DeleteFunc(calls, func(call span) bool { return call.end < warmUp })
	inTime := 0
	for _, call := range calls {
		if call.end < until {
			inTime++
		}
	}
	t.add(s, float64(inTime)/(until-warmUp).Seconds(), calls)
	return err
}

// recording is put-64 on a cluster that records its history.
func recording(b *bench, name string) error {
	b.closeStores()
	c, err := b.startCluster(folder.Shape{Groups: 1, Record: true})
	if err != nil {
		return err
	}
	defer c.close()
	t := newTally(name, perSecond)
	if err := alternate(b, []store{c}, func(s store) error { return b.measureRate(t, s, 64, put) }); err != nil {
		return err
	}
	perPut := float64(diskUsage(c.folder.HistoryPath())) / float64(t.calls[c.name()])
	return errors.Join(b.report(t.sum()), b.report(result{Workload: name + "-size", Unit: "B", Handoff: rounded(perPut)}))
}
