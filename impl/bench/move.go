package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"time"

	"github.com/handoff-protocols/handoff/impl/folder"
)

const moveBytes = 100 << 20

// mover is a side that keeps its keys in one of two places.
type mover interface {
	side
	// move returns once the other place serves the keys.
	move() error
	count() (keys int, err error)
}

func moveBesideValkey(b *bench, name string) error {
	b.closeStores()
	ours, err := b.startCluster(folder.Shape{Groups: 2, GroupSize: 1, Shards: 1})
	if err != nil {
		return err
	}
	defer ours.close()
	if _, err := exec.LookPath(valkeyServer); err != nil || b.alone {
		if !b.alone {
			fmt.Fprintf(os.Stderr, "%s: skipping Valkey, since %s is not on PATH (conda-forge has it)\n", name, valkeyServer)
		}
		return b.compareMoves(name, ours)
	}
	theirs, err := b.startValkey()
	if err != nil {
		return err
	}
	defer theirs.close()
	return b.compareMoves(name, ours, theirs)
}

func moveReplicated(b *bench, name string) error {
	b.closeStores()
	c, err := b.startCluster(folder.Shape{Groups: 2, Shards: 1})
	if err != nil {
		return err
	}
	defer c.close()
	return b.compareMoves(name, c)
}

// compareMoves moves the keys back and forth, and sees that they are all there at the end.
func (b *bench) compareMoves(name string, sides ...mover) error {
	keys := b.scaled(moveBytes / valueBytes)
	for _, s := range sides {
		if err := b.fill(s, keys); err != nil {
			return err
		}
		b.settle(s.servers())
	}
	times, stalls := newTally(name, milliseconds), newTally(name+"-stall", milliseconds)
	err := alternate(b, sides, func(s mover) error {
		took, calls, err := b.underWriters(func(caller int) error {
			return s.put(b.ctx, caller, keyName(rand.N(keys)), randomValue(valueBytes))
		}, s.move)
		times.add(s, inMilliseconds(took), calls)
		stalls.add(s, inMilliseconds(longest(calls)), nil)
		return err
	})
	for _, s := range sides {
		err = cmp.Or(err, holds(s, keys))
	}
	if err != nil {
		return err
	}
	return errors.Join(b.report(times.sum()), b.report(stalls.sum()))
}

// underWriters times some work. The writes go on a little longer, through any cleaning up.
func (b *bench) underWriters(write func(caller int) error, work func() error) (took time.Duration, calls []span, err error) {
	l := startLoad(writers, write)
	b.pause(warmUp)
	began := l.now()
	err = work()
	took = l.now() - began
	b.pause(2 * warmUp)
	calls, failed := l.stop(began)
	return took, calls, cmp.Or(err, failed)
}

func longest(calls []span) (stall time.Duration) {
	for _, call := range calls {
		stall = max(stall, call.end-call.start)
	}
	return stall
}

func holds(s mover, keys int) error {
	found, err := s.count()
	return cmp.Or(err, expect("keys in "+s.name(), found, keys))
}
