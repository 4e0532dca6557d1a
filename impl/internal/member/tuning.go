package member

import (
	"cmp"
	"time"

	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// Tuning sets sizes and times, alike on every member. A field that is zero takes its default. A
// simulation shrinks them, so that a short run meets what takes a real cluster hours.
type Tuning struct {
	// These are as in replica.Config.
	ElectionTimeout        time.Duration
	LogEntries, ChunkBytes int

	Retry        retry.ServerConfig
	Takeover     takeover.Config
	Backlog      uint16 // of each move
	Registration registration.Config
	Bootstrap    bootstrap.Config
}

func (t *Tuning) complete() {
	t.Retry = cmp.Or(t.Retry, retry.DefaultServerConfig())
	t.Takeover, t.Backlog = cmp.Or(t.Takeover, takeover.DefaultConfig()), cmp.Or(t.Backlog, takeover.DefaultBacklog)
	t.Registration = cmp.Or(t.Registration, registration.DefaultConfig())
	t.Bootstrap = cmp.Or(t.Bootstrap, bootstrap.DefaultConfig())
}
