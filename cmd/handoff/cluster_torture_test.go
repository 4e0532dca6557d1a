//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// tortureRun is a run of "handoff cluster torture", with a temporary folder to itself.
type tortureRun struct {
	*realCluster
	cmd    *exec.Cmd
	output bytes.Buffer
	temp   string
}

func startTorture(t *testing.T, flags ...string) *tortureRun {
	r := &tortureRun{realCluster: newCluster(t), temp: t.TempDir()}
	r.cmd = r.command(append([]string{"torture", "--json", "--seed=1"}, flags...)...)
	r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = append(r.cmd.Env, "TMPDIR="+r.temp), &r.output, &r.output
	r.start(r.cmd)
	return r
}

func (r *tortureRun) result(want checker.Verdict) (result checker.Result) {
	r.Helper()
	_ = r.cmd.Wait() // the status is looked at
	r.processes = nil
	if err := json.Unmarshal(r.output.Bytes(), &result); err != nil || result.Verdict != want || r.cmd.ProcessState.ExitCode() != want.ExitStatus() {
		r.Fatalf("%v, want %s:\n%s", r.cmd.ProcessState, want, &r.output)
	}
	return result
}

func (r *tortureRun) leftovers() []string {
	paths, _ := filepath.Glob(filepath.Join(r.temp, "*"))
	return paths
}

// upMembers looks into the run's cluster from outside, and returns the members that are up.
func (r *tortureRun) upMembers() (members []api.MemberStatus) {
	r.eventually("the faults begin", func() bool { return r.read(filepath.Join(r.temp, "*", "logs", "faults.log")) != "" })
	f, err := folder.Open(r.leftovers()[0])
	r.check(err)
	credential, err := f.Credential(folder.Client)
	r.check(err)
	r.Client, err = client.New(client.Config{Credential: credential, Masters: f.Masters()})
	r.check(err)
	defer r.Close()
	status := r.await(func(status api.Status) bool { return status.Serving })
	return slices.DeleteFunc(status.Members, func(m api.MemberStatus) bool { return m.State != api.Ready })
}

func TestTorturePasses(t *testing.T) {
	r := startTorture(t, "--duration=8s")
	result := r.result(checker.OK)
	if result.Operations == 0 || result.Events == 0 || result.Counts["faults"] == 0 || result.Counts["moves"] == 0 {
		t.Errorf("too little happened: %s", &r.output)
	}
	if _, err := os.Stat(r.dir); len(r.leftovers()) > 0 || err == nil {
		t.Errorf("it left %q, or touched HANDOFF_CLUSTER", r.leftovers())
	}
}

// A panic ends a process as SIGKILL does, with nothing deferred on its other goroutines.
func TestTortureCleansUpHoweverItEnds(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			r := startTorture(t, "--duration=10m", "--rate=10")
			members := r.upMembers()
			var group int
			for _, m := range members[:len(members)/2] {
				if id, err := syscall.Getpgid(m.PID); err == nil { // the run may just have killed it
					group, _ = id, syscall.Kill(m.PID, syscall.SIGSTOP)
				}
			}
			if group <= 1 {
				t.Fatal("no member was found to pause")
			}
			if r.check(syscall.Kill(-r.cmd.Process.Pid, signal)); signal != syscall.SIGKILL {
				r.result(checker.Unknown)
			}
			r.eventually("nothing is left", func() bool { return len(r.leftovers()) == 0 && !hasLiveProcess(t, group) })
		})
	}
}

// hasLiveProcess leaves out the dead that nobody has reaped, as happens in containers.
func hasLiveProcess(t *testing.T, group int) bool {
	output, err := exec.CommandContext(t.Context(), "ps", "-A", "-o", "pgid=", "-o", "stat=").Output()
	if err != nil {
		return syscall.Kill(-group, 0) == nil
	}
	return slices.ContainsFunc(slices.Collect(strings.Lines(string(output))), func(line string) bool {
		fields := strings.Fields(line)
		return fields[0] == strconv.Itoa(group) && fields[1][0] != 'Z'
	})
}

func TestTortureKeepsTheEvidenceOfAMemberThatDies(t *testing.T) {
	r := startTorture(t, "--duration=10m", "--rate=10")
	for _, m := range r.upMembers() {
		_ = syscall.Kill(m.PID, syscall.SIGKILL) // the run may just have killed it
	}
	result := r.result(checker.Violation)
	if kept := r.leftovers(); len(kept) != 1 || !strings.Contains(strings.Join(result.Notes, " "), kept[0]) ||
		!strings.Contains(result.Reason, "has stopped (signal: killed)") || len(result.Trace) == 0 {
		t.Errorf("it kept %q, and printed %s", kept, &r.output)
	}
}

func TestTortureRefusesAFolderInUse(t *testing.T) {
	dir := t.TempDir()
	if _, err := folder.OpenLocal(dir, folder.Shape{}); err != nil {
		t.Fatal(err)
	}
	if result := startTorture(t, "--dir", dir).result(checker.Error); !strings.Contains(result.Reason, "is not empty") {
		t.Error(result.Reason)
	}
}
