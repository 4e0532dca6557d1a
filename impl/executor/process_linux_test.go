package executor

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// children start a process that writes its id to "$1" and sleeps.
var children = map[string]string{
	"plain":                  `sh -c 'echo $$ >"$1"; exec sleep 20' sh "$1" &`,
	"deaf to TERM":           `sh -c 'trap "" TERM; echo $$ >"$1"; exec sleep 20' sh "$1" &`,
	"in its own session":     `setsid sh -c 'echo $$ >"$1"; cd /; exec sleep 20' sh "$1" &`,
	"without an environment": `env -i sh -c 'echo $$ >"$1"; sleep 20; :' sh "$1" &`,
}

func isAlive(t *testing.T, pid string) bool {
	t.Helper()
	id, err := strconv.Atoi(pid)
	if err != nil {
		t.Fatal(err)
	}
	_, alive := inspect(id)
	return alive
}

func TestChildrenEndWithTheTask(t *testing.T) {
	for name, child := range children {
		t.Run(name, func(t *testing.T) {
			c := newCommands(t, t.TempDir())
			if _, pid := runAndCancel(t, c, child+" wait"); isAlive(t, pid) {
				t.Error("the child outlived a cancellation")
			}
			ready := filepath.Join(t.TempDir(), "ready")
			got := c.Run(t.Context(), script(child+` until [ -s "$1" ]; do sleep 0.01; done`, ready))
			if got.Err != nil || isAlive(t, awaitLine(ready)) {
				t.Errorf("the child outlived its parent, or the task failed: %+v", got)
			}
		})
	}
}

func TestRecoverAfterTheNodeIsKilled(t *testing.T) {
	if dir := os.Getenv("NODE_DIR"); dir != "" {
		newCommands(t, dir).Run(t.Context(), script(os.Getenv("NODE_SCRIPT"), filepath.Join(dir, "ready")))
		return
	}
	for name, child := range children {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			pid := killNodeDuring(t, dir, `until [ -s ../session ]; do sleep 0.01; done; `+child+" wait")
			if !isAlive(t, pid) {
				t.Fatal("nothing is left to recover")
			}
			if err := newCommands(t, dir).Recover(); err != nil || isAlive(t, pid) {
				t.Errorf("the child survived: %v", err)
			}
			if runs, _ := runsIn(dir); len(runs) > 0 {
				t.Errorf("left behind: %v", runs)
			}
		})
	}
}

// killNodeDuring runs a script in another process, and kills that process once
// the script has written a line, which it returns.
func killNodeDuring(t *testing.T, dir, text string) string {
	node := exec.Command(os.Args[0], "-test.run=^TestRecoverAfterTheNodeIsKilled$")
	node.Env = append(os.Environ(), "NODE_DIR="+dir, "NODE_SCRIPT="+text)
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	defer stop(node)
	return awaitLine(filepath.Join(dir, "ready"))
}

func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func TestRecoverSparesStrangers(t *testing.T) {
	c := newCommands(t, t.TempDir())
	r, err := newRun(c.dir)
	if err != nil {
		t.Fatal(err)
	}
	stranger := func(dir string) int {
		cmd := exec.Command("sleep", "20")
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setsid: true}
		cmd.Env = []string{markVariable + "=run-OTHER"}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { stop(cmd) })
		return cmd.Process.Pid
	}
	heir, visitor := stranger(t.TempDir()), stranger(r.scratch())
	r.recordSession(heir)
	if err := c.Recover(); err != nil {
		t.Fatal(err)
	}
	if _, alive := inspect(heir); !alive {
		t.Error("killed a process that only has the recorded id")
	}
	if _, alive := inspect(visitor); !alive {
		t.Error("killed a process that only works in the folder")
	}
}
