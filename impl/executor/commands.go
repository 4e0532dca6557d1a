package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// DefaultGrace is the time between asking a task to end and killing it.
const DefaultGrace = 5 * time.Second

// Config describes a [Commands] executor.
type Config struct {
	// Dir holds the tasks' scratch folders. It must be this executor's alone,
	// and the same after a restart.
	Dir string
	// Allow maps the names that tasks may use to programs, each a path or a name
	// to look up in PATH. Whoever submits a task chooses the arguments, so to
	// allow a shell or an interpreter is to allow everything.
	Allow map[string]string
	// Grace is the time between TERM and KILL. Zero means DefaultGrace.
	Grace time.Duration
}

// Commands runs listed programs, each with no input, a minimal environment and a
// scratch folder that is deleted afterwards. When a program ends, so do its
// children. It is no sandbox: programs run as the node's user.
type Commands struct {
	dir      string
	programs map[string]string
	grace    time.Duration
}

// New resolves the listed programs to absolute paths and creates the folder.
func New(config Config) (*Commands, error) {
	if config.Dir == "" {
		return nil, errors.New("the executor needs a folder for its tasks")
	}
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	c := &Commands{programs: map[string]string{}, grace: cmp.Or(config.Grace, DefaultGrace)}
	for name, program := range config.Allow {
		if c.programs[name], err = resolve(program); err != nil {
			return nil, fmt.Errorf("cannot allow the command %q: %w", name, err)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// The kernel reports a process's working folder without links.
	if c.dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	return c, nil
}

func resolve(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Run runs a task, if its command is listed.
func (c *Commands) Run(ctx context.Context, task Task) Result {
	program, listed := c.programs[task.Command]
	if !listed {
		return notStarted(c.refusal(task.Command))
	}
	if err := ctx.Err(); err != nil {
		return notStarted(err)
	}
	r, err := newRun(c.dir)
	if err != nil {
		return notStarted(err)
	}
	result := r.supervise(ctx, r.command(program, task), c.grace)
	// A failure here leaves the folder, so Recover tries again and reports it.
	_ = cleanUp(r)
	return result
}

func (c *Commands) refusal(command string) error {
	return fmt.Errorf("the command %.80q is %w, which allows %q: its operator can add it with --allow NAME=PROGRAM",
		command, ErrNotAllowed, slices.Sorted(maps.Keys(c.programs)))
}

func notStarted(err error) Result { return Result{ExitCode: -1, Err: err} }

// Recover deletes the scratch folders of runs that a crash cut short. On Linux it
// first kills their processes, never on the strength of a process id alone.
// Other systems offer no simple way to find them.
func (c *Commands) Recover() error {
	runs, err := runsIn(c.dir)
	if err != nil {
		return err
	}
	return cleanUp(runs...)
}
