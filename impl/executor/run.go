package executor

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	runPrefix    = "run-"
	markVariable = "HANDOFF_RUN"
)

// A run is one execution of a task. Its folder exists for as long as its
// processes may, and they carry the folder's random name as a mark.
type run struct{ dir string }

func newRun(parent string) (run, error) {
	r := run{filepath.Join(parent, runPrefix+rand.Text())}
	return r, os.MkdirAll(r.scratch(), 0o700)
}

func runsIn(parent string) (runs []run, err error) {
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), runPrefix) {
			runs = append(runs, run{filepath.Join(parent, entry.Name())})
		}
	}
	return runs, err
}

func (r run) mark() string        { return filepath.Base(r.dir) }
func (r run) scratch() string     { return filepath.Join(r.dir, "work") }
func (r run) sessionFile() string { return filepath.Join(r.dir, "session") }

func (r run) command(program string, task Task) *exec.Cmd {
	cmd := exec.Command(program, task.Args...)
	cmd.Dir = r.scratch()
	cmd.Env = append(baseEnvironment(cmd.Dir), "HANDOFF_TASK="+task.ID, markVariable+"="+r.mark())
	return cmd
}

// recordSession needs no sync, since no process outlives the page cache. If it
// fails, the task's processes are still known by their mark.
func (r run) recordSession(id int) {
	_ = os.WriteFile(r.sessionFile(), []byte(strconv.Itoa(id)), 0o600)
}

func cleanUp(runs ...run) error {
	err := killStrays(runs)
	if err != nil {
		return err
	}
	for _, r := range runs {
		err = errors.Join(err, r.remove())
	}
	return err
}

// remove also removes folders that the task made read-only.
func (r run) remove() error {
	if os.RemoveAll(r.dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	return os.RemoveAll(r.dir)
}
