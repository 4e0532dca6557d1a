package core

import "time"

// Delays are the shortest and the longest wait between attempts.
type Delays struct{ Min, Max time.Duration }

// Backoff doubles the wait after each attempt. The zero value has made none.
type Backoff struct {
	// It changes only how long timers run, which exploration ignores.
	last time.Duration `explore:"ignore"`
}

// Next returns how long to wait for the attempt that is being made.
func (b *Backoff) Next(delays Delays) time.Duration {
	b.last = max(delays.Min, min(b.last, delays.Max/2)*2)
	return b.last
}

// Reset starts again from the shortest wait.
func (b *Backoff) Reset() { b.last = 0 }
