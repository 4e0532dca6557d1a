// Package executor runs a node's tasks.
//
// A node knows only the [Executor] interface. The shipped one, [Commands], runs
// programs that the node's operator has listed, without a shell.
package executor

import (
	"context"
	"errors"
)

// MaxOutput is how much of a task's output is kept, in bytes.
const MaxOutput = 64 << 10

// ErrNotAllowed is the cause of a refusal to run a command that is not listed.
var ErrNotAllowed = errors.New("not allowed on this node")

// An Executor runs tasks. It must be safe for concurrent use.
type Executor interface {
	// Run returns once the task has ended. Cancelling ctx ends it.
	Run(ctx context.Context, task Task) Result
	// Recover ends whatever an earlier life of the node left running. The
	// node calls it once, before any Run.
	Recover() error
}

// A Task is a command to run.
type Task struct {
	ID      string
	Command string // a name from the operator's list, not a path
	Args    []string
}

// A Result is how a task ended.
type Result struct {
	ExitCode  int    // -1 if the task did not start, or a signal ended it
	Output    []byte // the last MaxOutput bytes of standard output and error, combined
	Truncated bool   // whether there was more
	// Err is nil if the task ran and exited by itself, with whatever code.
	// After a cancellation it wraps the context's error.
	Err error
}

// Func makes an [Executor] of a function whose work dies with the process.
type Func func(ctx context.Context, task Task) Result

// Run calls f.
func (f Func) Run(ctx context.Context, task Task) Result { return f(ctx, task) }

// Recover has nothing to do.
func (Func) Recover() error { return nil }
