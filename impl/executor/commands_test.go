//go:build unix

package executor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newCommands(t *testing.T, dir string) *Commands {
	t.Helper()
	c, err := New(Config{Dir: dir, Allow: map[string]string{"sh": "sh", "env": "env"}, Grace: 100 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func script(text string, args ...string) Task {
	return Task{ID: "t1", Command: "sh", Args: append([]string{"-c", text, "sh"}, args...)}
}

// awaitLine returns the first line that a task writes to path.
func awaitLine(path string) string {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		text, _ := os.ReadFile(path)
		if line, _, whole := strings.Cut(string(text), "\n"); whole {
			return line
		}
	}
	return ""
}

// runAndCancel cancels a script once it has written a line to the file "$1".
func runAndCancel(t *testing.T, c *Commands, text string) (result Result, line string) {
	ready := filepath.Join(t.TempDir(), "ready")
	ctx, cancel := context.WithCancel(t.Context())
	done := inBackground(func() { result = c.Run(ctx, script(text, ready)) })
	line = awaitLine(ready)
	cancel()
	<-done
	return result, line
}

func TestResults(t *testing.T) {
	c := newCommands(t, t.TempDir())
	for text, want := range map[string]Result{
		"echo out; echo err >&2; echo out; exit 3": {ExitCode: 3, Output: []byte("out\nerr\nout\n")},
		"cat; ls -A; echo no input, no files":      {Output: []byte("no input, no files\n")},
		"yes | head -c 65536":                      {Output: []byte(strings.Repeat("y\n", MaxOutput/2))},
		"yes | head -c 1000000; echo z":            {Output: []byte(strings.Repeat("y\n", MaxOutput/2-1) + "z\n"), Truncated: true},
		"mkdir -p a/b; chmod 0 a/b a":              {},
	} {
		if diff := cmp.Diff(want, c.Run(t.Context(), script(text))); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
	if left, _ := os.ReadDir(c.dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestDeathBySignalIsAnError(t *testing.T) {
	got := newCommands(t, t.TempDir()).Run(t.Context(), script("kill -9 $$"))
	if got.ExitCode != -1 || got.Err == nil || !strings.Contains(got.Err.Error(), "killed") {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyListedNamesRun(t *testing.T) {
	c := newCommands(t, t.TempDir())
	for _, command := range []string{"", "true", c.programs["env"], "./env", "env "} {
		if got := c.Run(t.Context(), Task{Command: command}); !errors.Is(got.Err, ErrNotAllowed) || got.ExitCode != -1 {
			t.Errorf("%q: got %+v", command, got)
		}
	}
	if _, err := New(Config{Dir: t.TempDir(), Allow: map[string]string{"x": "no-such-program"}}); err == nil {
		t.Error("a missing program was allowed")
	}
}

func TestEnvironmentIsMinimal(t *testing.T) {
	var names []string
	for line := range strings.Lines(string(newCommands(t, t.TempDir()).Run(t.Context(), Task{Command: "env"}).Output)) {
		name, _, _ := strings.Cut(line, "=")
		names = append(names, name)
	}
	if diff := cmp.Diff([]string{"PATH", "HOME", "TMPDIR", "HANDOFF_TASK", "HANDOFF_RUN"}, names); diff != "" {
		t.Error(diff)
	}
}

func TestCancellingAsksFirst(t *testing.T) {
	c := newCommands(t, t.TempDir())
	c.grace = time.Minute
	got, _ := runAndCancel(t, c, `trap 'echo bye; exit 7' TERM; echo >"$1"; while :; do sleep 0.01; done`)
	if got.ExitCode != 7 || !strings.HasSuffix(string(got.Output), "bye\n") || !errors.Is(got.Err, context.Canceled) {
		t.Errorf("got %+v", got)
	}
}

func TestCancellingKillsAfterTheGrace(t *testing.T) {
	got, _ := runAndCancel(t, newCommands(t, t.TempDir()), `trap '' TERM; echo >"$1"; sleep 20`)
	if got.ExitCode != -1 || !errors.Is(got.Err, context.Canceled) {
		t.Errorf("got %+v", got)
	}
}
