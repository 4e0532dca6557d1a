package transport

import "sync/atomic"

// Stats are an endpoint's counters. All but Connections only grow.
type Stats struct {
	Connections int // open now

	FramesSent, BatchesSent, BytesSent             uint64
	FramesReceived, BatchesReceived, BytesReceived uint64

	FramesRefused uint64 // Send returned false
	FramesDropped uint64 // queued, then given up on
	DialsFailed   uint64
	TurnedAway    uint64 // incoming connections that failed the handshake or met a limit
	CutOff        uint64 // connections closed as silent, unread, expired or untrusted
}

type counters struct {
	sent, received                                    traffic
	refused, dropped, dialsFailed, turnedAway, cutOff atomic.Uint64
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
		FramesSent:      c.sent.frames.Load(),
		BatchesSent:     c.sent.batches.Load(),
		BytesSent:       c.sent.bytes.Load(),
		FramesReceived:  c.received.frames.Load(),
		BatchesReceived: c.received.batches.Load(),
		BytesReceived:   c.received.bytes.Load(),
		FramesRefused:   c.refused.Load(),
		FramesDropped:   c.dropped.Load(),
		DialsFailed:     c.dialsFailed.Load(),
		TurnedAway:      c.turnedAway.Load(),
		CutOff:          c.cutOff.Load(),
	}
}
