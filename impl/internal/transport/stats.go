package transport

import "sync/atomic"

// Stats are an endpoint's counters. All but Connections only grow.
type Stats struct {
	Connections int // open now

	BytesSent                                      uint64
	FramesReceived, BatchesReceived, BytesReceived uint64

	FramesRefused uint64 // Send returned false
	FramesDropped uint64 // queued, then given up on
	TurnedAway    uint64 // incoming connections that failed the handshake or met a limit
	CutOff        uint64 // connections closed as silent, unread, expired or untrusted
}

type counters struct {
	received                                        traffic
	refused, dropped, bytesSent, turnedAway, cutOff atomic.Uint64
}

type traffic struct{ frames, batches, bytes atomic.Uint64 }

func (t *traffic) count(frames, bytes int) {
	t.frames.Add(uint64(frames))
	t.batches.Add(1)
	t.bytes.Add(uint64(bytes))
}

// Stats returns the current counters.
func (e *Endpoint) Stats() Stats {
	e.mu.RLock()
	defer e.mu.RUnlock()
	c := &e.counters
	return Stats{
		Connections:     len(e.links),
		BytesSent:       c.bytesSent.Load(),
		FramesReceived:  c.received.frames.Load(),
		BatchesReceived: c.received.batches.Load(),
		BytesReceived:   c.received.bytes.Load(),
		FramesRefused:   c.refused.Load(),
		FramesDropped:   c.dropped.Load(),
		TurnedAway:      c.turnedAway.Load(),
		CutOff:          c.cutOff.Load(),
	}
}
