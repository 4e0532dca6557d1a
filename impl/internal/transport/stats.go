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
	framesReceived, batchesReceived, bytesReceived  atomic.Uint64
	refused, dropped, bytesSent, turnedAway, cutOff atomic.Uint64
}

func (c *counters) countBatch(frames, bytes int) {
	c.framesReceived.Add(uint64(frames))
	c.batchesReceived.Add(1)
	c.bytesReceived.Add(uint64(bytes))
}

// Stats returns the current counters.
func (e *Endpoint) Stats() Stats {
	e.mu.RLock()
	defer e.mu.RUnlock()
	c := &e.counters
	return Stats{
		Connections:     len(e.links),
		BytesSent:       c.bytesSent.Load(),
		FramesReceived:  c.framesReceived.Load(),
		BatchesReceived: c.batchesReceived.Load(),
		BytesReceived:   c.bytesReceived.Load(),
		FramesRefused:   c.refused.Load(),
		FramesDropped:   c.dropped.Load(),
		TurnedAway:      c.turnedAway.Load(),
		CutOff:          c.cutOff.Load(),
	}
}
