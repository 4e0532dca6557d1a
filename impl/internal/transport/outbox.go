package transport

import (
	"sync"
	"sync/atomic"
)

// An outbox is the bounded queue of frames for one peer.
type outbox struct {
	limit int
	pool  *pool  // nil for a member's
	ready signal // raised when the queue stops being empty

	mu      sync.Mutex
	batches []outgoing
	bytes   int
}

// A pool bounds many outboxes together. Once it is full, each may still hold its reserve, so peers
// that do not read cannot stop the replies to those that do.
type pool struct {
	limit int64
	bytes atomic.Int64
}

const reserveBytes = 16 << 10

func (o *outbox) hasRoom(size int) bool {
	if o.pool != nil && o.bytes+size > reserveBytes && o.pool.bytes.Load()+int64(size) > o.pool.limit {
		return false
	}
	return len(o.batches) == 0 || o.bytes+size <= o.limit
}

func (o *outbox) grow(size int) {
	if o.bytes += size; o.pool != nil {
		o.pool.bytes.Add(int64(size))
	}
}

func newOutbox(limit int) *outbox { return &outbox{limit: limit, ready: newSignal()} }

// push copies a frame into the queue. An empty queue takes a frame of any size, if its pool does.
func (o *outbox) push(frame []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := len(o.batches)
	if !o.hasRoom(len(frame)) {
		return false
	}
	if n == 0 || !o.batches[n-1].fits(frame) {
		o.batches = append(o.batches, outgoing{data: buffers.Get(0)})
	}
	last := &o.batches[len(o.batches)-1]
	before := len(*last.data)
	last.add(frame)
	o.grow(len(*last.data) - before)
	if n == 0 {
		o.ready.raise()
	}
	return true
}

// pop takes the oldest batch, which has no frames if the queue is empty.
func (o *outbox) pop() outgoing {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.batches) == 0 {
		return outgoing{}
	}
	batch := o.batches[0]
	o.batches[0] = outgoing{}
	if len(o.batches) == 1 {
		o.batches = o.batches[:0] // keeps the array, for the common case
	} else {
		o.batches = o.batches[1:]
	}
	o.grow(-len(*batch.data))
	return batch
}

func (o *outbox) empty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.batches) == 0
}

// clear drops everything and returns the number of frames.
func (o *outbox) clear() (frames int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, batch := range o.batches {
		frames += batch.frames
	}
	o.batches = nil
	o.grow(-o.bytes)
	return frames
}

// A signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) lower() {
	select {
	case <-s:
	default:
	}
}
