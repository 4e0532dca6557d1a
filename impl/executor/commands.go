package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// DefaultGrace is the time between asking a task to end and killing it.
const DefaultGrace = 5 * time.Second

// Each run has a random name. It is that of its scratch folder, which exists for
// as long as its processes may, and they carry it in their environment.
const (
	runPrefix   = "run-"
	runVariable = "HANDOFF_RUN"
)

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
	c := &Commands{dir: dir, programs: map[string]string{}, grace: cmp.Or(config.Grace, DefaultGrace)}
	for name, program := range config.Allow {
		if c.programs[name], err = resolve(program); err != nil {
			return nil, fmt.Errorf("cannot allow the command %q: %w", name, err)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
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
	run := runPrefix + rand.Text()
	scratch := filepath.Join(c.dir, run)
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return notStarted(err)
	}
	cmd := exec.Command(program, task.Args...)
	cmd.Dir = scratch
	cmd.Env = append(baseEnvironment(scratch), "HANDOFF_TASK="+task.ID, runVariable+"="+run)
	result := supervise(ctx, cmd, c.grace)
	// A failure here leaves the folder, so Recover tries again and reports it.
	_ = c.cleanUp(run)
	return result
}

func (c *Commands) refusal(command string) error {
	return fmt.Errorf("the command %.80q is %w, which allows %q: its operator can add it with --allow NAME=PROGRAM",
		command, ErrNotAllowed, slices.Sorted(maps.Keys(c.programs)))
}

func notStarted(err error) Result { return Result{ExitCode: -1, Err: err} }

// Recover deletes the scratch folders of runs that a crash cut short. On Linux it
// first kills their processes, which it knows by a random mark and never by a
// stored process id. Other systems offer no simple way to find them.
func (c *Commands) Recover() error {
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	var runs []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), runPrefix) {
			runs = append(runs, entry.Name())
		}
	}
	return c.cleanUp(runs...)
}

func (c *Commands) cleanUp(runs ...string) error {
	err := killStrays(runs)
	if err != nil {
		return err
	}
	for _, run := range runs {
		err = errors.Join(err, removeScratch(filepath.Join(c.dir, run)))
	}
	return err
}

// removeScratch also removes folders that the task made read-only.
func removeScratch(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	return os.RemoveAll(dir)
}
