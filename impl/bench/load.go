package main

import (
	"context"
	cryptorand "crypto/rand"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const valueBytes = 256

// side is one of the systems that are compared. A caller's number picks its connection.
type side interface {
	name() string
	servers() []*process
	put(ctx context.Context, caller int, key string, value []byte) error
	close()
}

// noise is what values are cut from, so that they do not compress.
var noise = sync.OnceValue(func() []byte {
	bytes := make([]byte, 32<<20)
	cryptorand.Read(bytes)
	return bytes
})

func randomValue(size int) []byte {
	all := noise()
	return all[rand.N(len(all)-size):][:size]
}

// keyName scatters the keys, so that they are not written in their order.
func keyName(n int) string { return "key/" + strconv.FormatUint(uint64(n)*0x9e3779b97f4a7c15, 16) }

// inParallel has callers share the numbers below a count, until one fails.
func inParallel(callers, count int, call func(caller, n int) error) error {
	var group errgroup.Group
	var next atomic.Int64
	for caller := range callers {
		group.Go(func() error {
			for n := int(next.Add(1)); n <= count; n = int(next.Add(1)) {
				if err := call(caller, n-1); err != nil {
					next.Store(int64(count))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (b *bench) fill(s side, keys int) error {
	return inParallel(256, keys, func(caller, n int) error { return s.put(b.ctx, caller, keyName(n), randomValue(valueBytes)) })
}

// span is the time that one call took, since its load began.
type span struct{ start, end time.Duration }

// load is callers that each make one call after another.
type load struct {
	began    time.Time
	callers  errgroup.Group
	stopping atomic.Bool
	spans    [][]span
	latest   atomic.Int64 // the start of a call that has just succeeded
}

func startLoad(callers int, call func(caller int) error) *load {
	l := &load{began: time.Now(), spans: make([][]span, callers)}
	for caller := range callers {
		l.callers.Go(func() error {
			for start := l.now(); !l.stopping.Load(); {
				if err := call(caller); err != nil {
					return err
				}
				end := l.now()
				l.latest.Store(int64(start))
				l.spans[caller], start = append(l.spans[caller], span{start, end}), end
			}
			return nil
		})
	}
	return l
}

func (l *load) now() time.Duration { return time.Since(l.began) }

// stop lets the open calls finish, and returns all that ended from a moment on.
func (l *load) stop(from time.Duration) ([]span, error) {
	l.stopping.Store(true)
	err := l.callers.Wait()
	return slices.DeleteFunc(slices.Concat(l.spans...), func(s span) bool { return s.end < from }), err
}

// warmUp is how long a load runs before it counts.
const warmUp = 250 * time.Millisecond
