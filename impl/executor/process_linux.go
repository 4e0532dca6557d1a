package executor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// strayPatience is how long killed processes may take to go.
const strayPatience = 10 * time.Second

// isolation gives a task its own session and group, and has the kernel kill its
// first process if the node dies.
func isolation() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// awaitExit does not reap the process, so its id, which is also the group's,
// cannot pass to another while we still signal the group.
func awaitExit(cmd *exec.Cmd) {
	for {
		err := unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// killStrays kills what is left of some runs, and waits until it is gone.
func killStrays(runs []string) error {
	for deadline := time.Now().Add(strayPatience); len(runs) > 0; time.Sleep(2 * time.Millisecond) {
		strays, err := findStrays(runs)
		if err != nil || len(strays) == 0 {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("process %d of an earlier task cannot be killed", strays[0].pid)
		}
		for _, stray := range strays {
			stray.kill()
		}
	}
	return nil
}

// findStrays returns the processes that carry the mark of one of the runs, and
// those that share a session with one: a session holds only its founder's offspring.
func findStrays(runs []string) ([]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, fmt.Errorf("looking for the processes of tasks: %w", err)
	}
	var pids []int
	sessions := map[int]bool{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
			if p, ok := markedProcess(pid, runs); ok {
				sessions[p.session] = true
			}
		}
	}
	return inSessions(pids, sessions), nil
}

func inSessions(pids []int, sessions map[int]bool) (found []process) {
	if len(sessions) == 0 {
		return nil
	}
	for _, pid := range pids {
		if p, alive := inspect(pid); alive && sessions[p.session] {
			found = append(found, p)
		}
	}
	return found
}

func markedProcess(pid int, runs []string) (process, bool) {
	if !slices.Contains(runs, markOf(pid)) {
		return process{}, false
	}
	// The second look shows that the id did not change hands in between.
	p, alive := inspect(pid)
	return p, alive && slices.Contains(runs, markOf(pid))
}

// markOf returns the run that a process belongs to, or "".
func markOf(pid int) string {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // unreadable if it is gone or not ours
	for variable := range strings.SplitSeq(string(environment), "\x00") {
		if run, ok := strings.CutPrefix(variable, runVariable+"="); ok {
			return run
		}
	}
	return ""
}

// A process is told from a later one with the same id by when it started.
type process struct {
	pid, session int
	started      string
}

// inspect reads /proc/PID/stat, whose fields are given in proc_pid_stat(5).
func inspect(pid int) (p process, alive bool) {
	const state, session, startTime = 0, 3, 19 // counted from after the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	line := string(stat)
	fields := strings.Fields(line[strings.LastIndexByte(line, ')')+1:])
	if len(fields) <= startTime || fields[state] == "Z" {
		return process{}, false
	}
	id, err := strconv.Atoi(fields[session])
	return process{pid: pid, session: id, started: fields[startTime]}, err == nil
}

// kill takes a handle (a pidfd) first and checks afterwards, so the signal
// cannot reach another process that has been given the same id.
func (p process) kill() {
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	if now, alive := inspect(p.pid); alive && now == p {
		_ = handle.Kill() // the next search finds it again if this failed
	}
	_ = handle.Release()
}
