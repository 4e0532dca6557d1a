// Package limits ends a check that has run out of time or memory.
package limits

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker"
)

const sampleEvery = 10 * time.Millisecond

// Watch is a context that ends when a limit is passed.
type Watch struct {
	context.Context
	memory uint64
	cancel context.CancelCauseFunc
}

// Start begins to watch the limits. The caller must call Stop.
func Start(parent context.Context, limits checker.Limits) *Watch {
	ctx, cancel := context.WithCancelCause(parent)
	w := &Watch{Context: ctx, memory: limits.Memory, cancel: cancel}
	if w.memory == 0 {
		w.memory = defaultMemory()
	}
	if limits.Time == 0 {
		limits.Time = checker.DefaultTime
	}
	go w.run(limits.Time)
	return w
}

// Memory returns the limit on memory.
func (w *Watch) Memory() uint64 { return w.memory }

// Stop ends the watch and its context.
func (w *Watch) Stop() { w.cancel(context.Canceled) }

// Fail ends the context for a limit that the engine itself has run into.
func (w *Watch) Fail(why error) { w.cancel(why) }

// Reserve reports whether the process may take that many more bytes. If not, it ends the context.
// Call it before an allocation that is too large to wait for the next sample.
func (w *Watch) Reserve(bytes uint64) bool {
	if held()+bytes <= w.memory {
		return true
	}
	debug.FreeOSMemory() // garbage does not count
	if held()+bytes <= w.memory {
		return true
	}
	w.cancel(fmt.Errorf("out of memory: the limit is %s", humanize.IBytes(w.memory)))
	return false
}

// Why says what ended the context, for the Reason of an unknown result.
func (w *Watch) Why() string {
	switch cause := context.Cause(w); {
	case cause == nil:
		return ""
	case errors.Is(cause, context.Canceled):
		return "interrupted"
	case errors.Is(cause, context.DeadlineExceeded):
		return "out of time"
	default:
		return cause.Error()
	}
}

func (w *Watch) run(limit time.Duration) {
	var deadline <-chan time.Time
	if limit > 0 {
		deadline = time.After(limit)
	}
	samples := time.Tick(sampleEvery)
	for {
		select {
		case <-w.Done():
			return
		case <-deadline:
			w.cancel(fmt.Errorf("out of time: the limit is %s", limit))
		case <-samples:
			w.Reserve(0)
		}
	}
}

// held returns the bytes in objects and stacks, including garbage that is not yet collected.
func held() uint64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

var defaultMemory = sync.OnceValue(func() uint64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	return total / 2
})
