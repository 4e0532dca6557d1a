package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// Schedule is all that decides a run.
type Schedule struct {
	// Seed decides what the rest leaves open: each message's delay, each timer's jitter, each call.
	Seed uint64 `json:"seed"`
	// Length is the time from the start to the healing.
	Length Millis `json:"length"`
	Shape  `json:"shape"`
	Steps  []Step `json:"steps"`
}

// Millis is a time in milliseconds.
type Millis int

// Duration converts the time.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

func (m Millis) String() string { return m.Duration().String() }

// Shape is the size of a cluster, and its speeds.
type Shape struct {
	Masters  int `json:"masters"`
	Groups   int `json:"groups"`
	Replicas int `json:"replicas"` // in each group
	Shards   int `json:"shards"`
	Clients  int `json:"clients"`
	Keys     int `json:"keys"` // in use at once
	// Latency and SyncTime are the longest that a message and a sync take, without faults.
	Latency  Millis `json:"latency"`
	SyncTime Millis `json:"sync_time"`

	// The rest are settings of the members and clients. Zero is the one used in production.
	ElectionTimeout Millis `json:"election_timeout,omitempty"`
	LogEntries      int    `json:"log_entries,omitempty"`
	BatchBytes      int    `json:"batch_bytes,omitempty"` // of a move and of a snapshot
	Backlog         int    `json:"backlog,omitempty"`
	Window          int    `json:"window,omitempty"` // of a move and of a session; also the cap on pulls
	Slots           int    `json:"slots,omitempty"`
	SessionLife     Millis `json:"session_life,omitempty"`
	Silence         Millis `json:"silence,omitempty"` // after which a node is unreachable, or a joiner gives up
}

// Step is some work, or a fault.
type Step struct {
	At Millis `json:"at"`
	// On, if set, puts the step off until a process records an action of that name, or logs that
	// message. That process is then the target.
	On string `json:"on,omitempty"`
	Do Kind   `json:"do"`
	// Group and Seat choose the target. Group is a group's name, "clients" or "everyone", and Seat a
	// place in it from 1, or [Leader] or [All].
	Group string `json:"group,omitempty"`
	Seat  int    `json:"seat,omitempty"`
	// Far limits a fault of the network to the target's links with one group.
	Far string `json:"far,omitempty"`
	For Millis `json:"for,omitempty"`
	// Amount means what the kind says.
	Amount int `json:"amount,omitempty"`
}

// The targets that are not members or their groups.
const (
	Clients  = "clients"
	Everyone = "everyone"

	Leader = 0
	All    = -1
)

// Kind says what a step does.
type Kind string

// The kinds of work. With each, clients make Amount calls in the time For.
const (
	Calls    Kind = "calls"
	Move     Kind = "move"
	Abort    Kind = "abort"
	Drain    Kind = "drain" // for the time For
	AddGroup Kind = "add-group"
	Replace  Kind = "replace" // the target, if there is one
)

// The faults of the network.
const (
	Loss        Kind = "loss"        // of Amount in 100 messages
	Duplication Kind = "duplication" // of Amount in 100, each copy up to For late
	Delay       Kind = "delay"       // of Amount in 100, each by up to For
	Partition   Kind = "partition"
	Deafness    Kind = "deafness" // a partition that lets messages out
	Muteness    Kind = "muteness" // one that lets them in
	Reset       Kind = "reset"    // of connections, of which only one end may hear
)

// The faults of a process. One that dies does so after Amount more sends and writes, which may be
// in the middle of a turn, and loses some or all of what it has not synced.
const (
	Pause       Kind = "pause"
	Drift       Kind = "drift" // its clock gains or loses Amount in 1,000
	Crash       Kind = "crash" // its host dies, in silence
	Kill        Kind = "kill"  // its connections are closed, and new ones refused
	DiskError   Kind = "disk-error"
	Resignation Kind = "resignation"
	Destruction Kind = "destruction" // for good, if its group can spare it; it is replaced after For
)

// BeforeSync and AfterSync are the Amounts of a death that waits for the process's next sync. If none
// comes, it dies when the fault ends.
const (
	BeforeSync = -1
	AfterSync  = -2
)

// Stall breaks what leases assume: a member's clock all but stops while it is cut off from its group.
// Clients must see nothing wrong. But two members may then lead at once, which the specs do not
// allow for, so the history of a schedule with a stall has only the operations.
const Stall Kind = "stall"

// Faults lists the kinds that are faults, but for Stall.
func Faults() []Kind {
	return []Kind{Loss, Duplication, Delay, Partition, Deafness, Muteness, Reset, Pause, Drift, Crash, Kill, DiskError, Resignation, Destruction}
}

// MaxDrift keeps any two clocks within a fifth of each other, as leases need.
const MaxDrift = 90

// Validate says what is wrong with a schedule, if anything.
func (s *Schedule) Validate() error {
	const hour = 3_600_000
	err := cmp.Or(
		within("length", s.Length, 1, hour), within("masters", s.Masters, 1, 7), within("groups", s.Groups, 1, 4),
		within("replicas", s.Replicas, 1, 7), within("shards", s.Shards, 1, 64), within("clients", s.Clients, 1, 64),
		within("keys", s.Keys, 1, 1024), within("latency", s.Latency, 0, 100), within("sync_time", s.SyncTime, 0, 100),
		within("election_timeout", cmp.Or(s.ElectionTimeout, 1000), 1000, 10_000), within("log_entries", cmp.Or(s.LogEntries, 4), 4, 1<<20),
		within("batch_bytes", s.BatchBytes, 0, 1<<20), within("backlog", s.Backlog, 0, 1<<15), within("window", s.Window, 0, retry.Window),
		within("slots", s.Slots, 0, 32), within("session_life", cmp.Or(s.SessionLife, 1000), 1000, hour), within("silence", cmp.Or(s.Silence, 2000), 2000, hour),
	)
	for i, step := range s.Steps {
		if flaw := step.validate(s.Length); err == nil && flaw != nil {
			err = fmt.Errorf("step %d: %w", i+1, flaw)
		}
	}
	return err
}

func (s Step) validate(length Millis) error {
	_, isWork := orders[s.Do]
	least, most := 0, 100
	switch {
	case s.Do == Drift:
		least, most = -MaxDrift, MaxDrift
	case s.Do == Crash || s.Do == Kill:
		least = AfterSync
	case isWork:
		most = 10_000
	case !slices.Contains(Faults(), s.Do) && s.Do != Stall:
		return fmt.Errorf("there is no kind %.40q", s.Do)
	}
	if !isWork && s.Group == "" && s.On == "" {
		return errors.New("a fault needs a group, or an occasion to wait for")
	}
	return cmp.Or(within("at", s.At, 0, length), within("for", s.For, 0, 10*length), within("seat", s.Seat, All, 16), within("amount", s.Amount, least, most))
}

func within[N ~int](name string, value, least, most N) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %d to %d, not %d", name, int(least), int(most), int(value))
	}
	return nil
}

func (s Shape) tuning() member.Tuning {
	t := member.Tuning{
		ElectionTimeout: s.ElectionTimeout.Duration(), LogEntries: s.LogEntries, ChunkBytes: 4 * s.BatchBytes, Backlog: uint16(s.Backlog),
		Retry: retry.DefaultServerConfig(), Takeover: takeover.DefaultConfig(), Registration: registration.DefaultConfig(), Bootstrap: bootstrap.DefaultConfig(),
	}
	t.Takeover.BatchBytes = cmp.Or(s.BatchBytes, t.Takeover.BatchBytes)
	if s.Window > 0 {
		t.Takeover.Window, t.Bootstrap.MaxPulls, t.Bootstrap.MaxTransfers, t.Bootstrap.History = s.Window, uint32(s.Window), uint32(s.Window), s.Window
	}
	if s.SessionLife > 0 {
		t.Retry.Lifetime, t.Retry.SweepBatch = s.SessionLife.Duration(), 3
	}
	if s.Silence > 0 {
		t.Registration.Silence, t.Bootstrap.Deadline, t.Bootstrap.PullTimeout = s.Silence.Duration(), s.Silence.Duration(), s.Silence.Duration()/2
	}
	return t
}

func (s Shape) clientConfig() retry.ClientConfig {
	config := retry.DefaultClientConfig()
	config.Window, config.Idle = cmp.Or(s.Window, config.Window), cmp.Or(s.SessionLife.Duration()/2, config.Idle)
	return config
}
