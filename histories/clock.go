package histories

import (
	"crypto/rand"
	"sync"
	"time"
)

// Clock times client operations.
type Clock struct {
	// ID is the same for two clocks only if their readings can be compared.
	ID string
	// Now returns nanoseconds since any fixed moment. It never goes back.
	Now func() int64
}

// processClock is Go's monotonic clock, which no other process shares.
var processClock = sync.OnceValue(func() Clock {
	start := time.Now()
	return Clock{ID: "process " + rand.Text(), Now: func() int64 { return int64(time.Since(start)) }}
})
