package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/folder"
)

const (
	soakSeconds = 600
	// Each caller puts and gets once in soakPace, which makes 2,000 of each a second.
	soakCallers = 100
	soakPace    = 50 * time.Millisecond
	soakMoves   = 20 // seconds apart
	// soakSlack is how much the last quarter's peak may exceed that of the quarter before.
	soakSlack = 1.1
)

// soak keeps a steady load on a fixed set of keys while a shard moves back and forth, and fails
// unless memory and disk level off. Its rounds are the peaks of each quarter of the run.
func soak(b *bench, name string) error {
	b.closeStores()
	c, err := b.startCluster(folder.Shape{Shards: 2})
	if err != nil {
		return err
	}
	defer c.close()
	if err := b.fill(c, b.keys); err != nil {
		return err
	}
	l := startLoad(soakCallers, func(caller int) error {
		b.pause(soakPace - time.Duration(time.Now().UnixNano())%soakPace)
		key := keyName(rand.N(b.keys))
		return cmp.Or(put(b.ctx, c, caller, key), get(b.ctx, c, caller, key))
	})
	memory, disk, err := c.watch(max(b.scaled(soakSeconds), 4))
	if _, failed := l.stop(0); cmp.Or(err, failed) != nil {
		return cmp.Or(err, failed)
	}
	return errors.Join(b.reportLevel(name+"-memory", memory), b.reportLevel(name+"-disk", disk))
}

// watch adds up the memory and the disk of all members once a second, and makes the moves.
func (c *cluster) watch(seconds int) (memory, disk []int, err error) {
	for second := 1; second <= seconds && err == nil; second++ {
		if c.pause(time.Second); second%soakMoves == 0 {
			err = c.move()
		}
		var resident, stored int
		for name, p := range c.members {
			bytes, _ := p.usage()
			resident, stored = resident+bytes, stored+diskUsage(c.folder.DataPath(name))
		}
		memory, disk, err = append(memory, resident), append(disk, stored), cmp.Or(err, c.ctx.Err())
	}
	return memory, disk, err
}

func (b *bench) reportLevel(name string, samples []int) error {
	peaks, err := level(samples)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return errors.Join(err, b.report(result{Workload: name, Unit: mebibytes, Handoff: peaks[3], Rounds: map[string][]float64{"handoff": peaks}}))
}

// level returns the peak of each quarter, and an error if they still rise at the end.
func level(samples []int) (peaks []float64, err error) {
	for quarter := range 4 {
		peaks = append(peaks, inMebibytes(slices.Max(samples[quarter*len(samples)/4:(quarter+1)*len(samples)/4])))
	}
	if peaks[3] > soakSlack*peaks[2] {
		err = fmt.Errorf("it does not level off: the quarters peak at %v MiB", peaks)
	}
	return peaks, err
}
