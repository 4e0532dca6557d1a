// Package checker holds what every check has in common: its limits and its result.
//
// The engines are in the packages below it. explore searches a spec, conform judges recorded steps
// against one, world explores real cores against one, and linearize judges what clients saw.
// checktest calls each of them from go test.
package checker

import (
	"io"
	"time"
)

// Verdict is how a check ended. Only OK is a pass.
type Verdict string

// The four verdicts.
const (
	OK        Verdict = "ok"        // nothing is wrong within the stated bounds
	Violation Verdict = "violation" // a rule is broken
	Error     Verdict = "error"     // the input is unusable
	Unknown   Verdict = "unknown"   // out of time or memory, or nothing was checked
)

// Worst returns the verdict of several results together: a violation outranks an error, which
// outranks unknown. With no results, nothing was checked.
func Worst(results ...Result) Verdict {
	if len(results) == 0 {
		return Unknown
	}
	worst := OK
	for _, result := range results {
		if result.Verdict.rank() > worst.rank() {
			worst = result.Verdict
		}
	}
	return worst
}

func (v Verdict) rank() int {
	switch v {
	case OK:
		return 0
	case Unknown:
		return 1
	case Violation:
		return 3
	default:
		return 2
	}
}

// ExitStatus returns the status with which a command reports the verdict.
func (v Verdict) ExitStatus() int {
	switch v {
	case OK:
		return 0
	case Violation:
		return 1
	case Unknown:
		return 3
	default:
		return 2
	}
}

// Result is the outcome of one check of one subject. Its JSON form is what --json prints.
// Its strings may hold text from a history, which package report escapes.
type Result struct {
	Subject string  `json:"subject"`
	Verdict Verdict `json:"verdict"`
	// Reason says in plain words why the verdict is not OK. It may have several lines.
	Reason string `json:"reason,omitempty"`
	// Notes are remarks that leave the verdict as it is.
	Notes []string `json:"notes,omitempty"`

	// What was checked. Each engine fills the fields that apply to it.
	Bounds      map[string]int   `json:"bounds,omitempty"`
	States      int64            `json:"states,omitempty"`
	Transitions int64            `json:"transitions,omitempty"`
	Depth       int              `json:"depth,omitempty"`
	Collision   float64          `json:"collision,omitempty"` // the chance that two states shared a fingerprint
	Exact       bool             `json:"exact,omitempty"`     // whole states were compared
	Symmetry    string           `json:"symmetry,omitempty"`  // the identifiers up to whose names states were counted
	Coverage    []ActionCoverage `json:"coverage,omitempty"`
	Unreached   []string         `json:"unreached,omitempty"` // actions never taken and sometimes rules never met
	Events      int64            `json:"events,omitempty"`    // recorded steps judged against a spec
	Model       string           `json:"model,omitempty"`     // the sequential model
	Operations  int64            `json:"operations,omitempty"`
	Keys        int64            `json:"keys,omitempty"`
	Runs        int              `json:"runs,omitempty"`   // seeded runs
	Counts      map[string]int64 `json:"counts,omitempty"` // what happened in a run under faults, such as faults and moves
	Seconds     float64          `json:"seconds"`

	// Rule is the broken rule, and Trace the steps that break it. Every violation has both.
	Rule  string `json:"rule,omitempty"`
	Trace []Step `json:"trace,omitempty"`
	// State is the state in which a recorded step was rejected.
	State []Field `json:"state,omitempty"`
	// Replay is a command that shows the violation again.
	Replay string `json:"replay,omitempty"`
	// Timeline, if not nil, writes Porcupine's page for a few operations of one key.
	Timeline func(io.Writer) error `json:"-"`
}

// ActionCoverage says how often an exploration took an action, and how often each guard refused it.
type ActionCoverage struct {
	Action   string           `json:"action"`
	Role     string           `json:"role,omitempty"`
	Taken    int64            `json:"taken"`
	Refusals map[string]int64 `json:"refusals,omitempty"`
}

// Step is one line of a counterexample: an action of a spec, or an operation of a history.
type Step struct {
	Actor   string   `json:"actor,omitempty"` // the role, party or client that took it
	Action  string   `json:"action"`
	Choice  int      `json:"choice,omitempty"` // tells apart steps from one state that read alike
	At      string   `json:"at,omitempty"`     // file and line, if it was recorded
	Notes   []string `json:"notes,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Receives are the messages that the step took from the network, and Sends those that it put there.
	Receives []Message `json:"receives,omitempty"`
	Sends    []Message `json:"sends,omitempty"`
	// EnabledBy is, for a spec's step that receives nothing, the position of the step that made it possible.
	EnabledBy int `json:"enabled_by,omitempty"`
	// Loop marks the steps that repeat for ever when a liveness rule is broken.
	Loop bool `json:"loop,omitempty"`
}

// Message is a message in a trace. Those of a spec name no sender or addressee.
type Message struct {
	Text string `json:"text"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Network is the actor of a step that loses the message which it receives.
const Network = "network"

// Field is one part of a state, such as Groups[1].Phase.
type Field struct {
	Name  string `json:"field"`
	Value string `json:"value"`
}

// Change is a field that a step altered. From or To is empty where there is no such field.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

// Limits bound a check. One that runs into them ends as Unknown. The zero value is safe.
type Limits struct {
	// Time is how long the check may take. Zero means DefaultTime, and a negative value no limit.
	Time time.Duration
	// Memory is how many bytes the process may hold. Zero means half of what the machine or its
	// container has.
	Memory uint64
}

// DefaultTime is the time limit of a check that sets none.
const DefaultTime = 10 * time.Minute
