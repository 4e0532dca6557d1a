// Package histories records what a system did, and reads such records back.
//
// A history has two kinds of event. Client operations are judged for linearizability, and
// protocol steps for conformance to a spec. A [Recorder] writes both as JSON Lines. [Read] takes
// that format and Jepsen's: EDN, JSON, history.txt and the console log.
package histories

import (
	"fmt"

	"github.com/handoff-protocols/handoff/histories/internal/edn"
)

// Version is the version of the format that a Recorder writes. Read takes it and all earlier ones.
const Version = 1

// Limits on one event. Input past them is refused.
const (
	MaxEventSize = 16 << 20 // bytes
	MaxDepth     = edn.MaxDepth
)

// Header is the first line of a history in our format.
type Header struct {
	// Recorder names the program that wrote the history.
	Recorder string `json:"recorder"`
	// Model names the sequential model of the operations. If it is empty, the model is inferred.
	Model string `json:"model,omitempty"`
	// TimeOfDay names the host, if the program keeps its logical clock at least at the time of day
	// and relies on that to order steps.
	TimeOfDay string `json:"time_of_day,omitempty"`
	// Parameters describe the run, such as its seed. They must hold no credential.
	Parameters map[string]string `json:"parameters,omitempty"`
}

// History is one run, as Read found it.
type History struct {
	// Header is zero for Jepsen's formats. For a folder it is that of the first file, with the
	// model that any file names.
	Header
	// Version is that of our format, or 0 for Jepsen's.
	Version int
	// Operations are each file's operations in the order of their invocation.
	Operations []Operation
	// Clocks gives the identity of the clock that timed each file. It is nil if all operations
	// are in one file. Times from different clocks cannot be compared.
	Clocks map[string]string
	// Steps counts the protocol steps, each replicated one once.
	Steps int64
	// Hosts are the different values of TimeOfDay among the files that have steps.
	Hosts []string
	// Gaps say where events are missing. No verdict on the steps holds if there is one.
	Gaps []string
	// Diverged says that the first of the Gaps is no missing event, but a replica that took another
	// step at an entry of its log than an earlier one did. It is where that step is.
	Diverged *Position
	// Notes tell of harmless flaws, such as a last line torn by a crash.
	Notes []string
}

// Outcome is how an operation ended, in Jepsen's terms.
type Outcome uint8

// The outcomes.
const (
	Info Outcome = iota // in doubt: it may take effect at any later time, or never
	OK                  // it happened
	Fail                // it did not happen, and never will
)

// Operation is a client's invocation together with its completion.
type Operation struct {
	Process  Value
	F        string // the function, such as "read"
	Key      Value  // the key field, if there is one
	Input    Value  // the invocation's value
	Output   Value  // the completion's value, if the outcome is OK
	Outcome  Outcome
	Revision uint64 // the store's own place for it in the order, or 0

	// Call and Return order it against other operations: places in the file, or clock readings
	// if several files have operations. Return means nothing if the outcome is Info.
	Call, Return int64

	At      Position // of the invocation
	EndLine int      // of the completion, or 0 if there is none
}

// End returns where the completion was recorded, if there is one.
func (op *Operation) End() Position { return Position{op.At.File, op.EndLine} }

// Error is a flaw at one place in a history.
type Error struct {
	At  Position
	Err error
}

func (e *Error) Error() string { return e.At.String() + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an *Error at the position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{At: p, Err: fmt.Errorf(format, args...)}
}
