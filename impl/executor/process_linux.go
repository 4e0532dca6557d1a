package executor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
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
func killStrays(runs []run) error {
	if len(runs) > 0 && !mayHaveStrays(runs) {
		return nil
	}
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

// A search reads about every process of the host, so runs that end together share one.
type search struct {
	runs  []run
	found func() bool
}

var searches struct {
	underWay, gathering sync.Mutex
	next                *search
}

// mayHaveStrays joins the next search to begin, and reports whether that found anything or failed.
func mayHaveStrays(runs []run) bool {
	searches.gathering.Lock()
	s := searches.next
	if s == nil {
		s = &search{}
		s.found, searches.next = sync.OnceValue(s.run), s
	}
	s.runs = append(s.runs, runs...)
	searches.gathering.Unlock()
	return s.found()
}

func (s *search) run() bool {
	searches.underWay.Lock()
	defer searches.underWay.Unlock()
	searches.gathering.Lock()
	searches.next = nil
	searches.gathering.Unlock()
	strays, err := findStrays(s.runs)
	return err != nil || len(strays) > 0
}

// findStrays returns the living processes of some runs. A recorded session id
// may have been reused, so it counts only if a process in that session carries
// the run's mark or works in its folder. One that left the session needs the mark.
func findStrays(runs []run) ([]process, error) {
	all, err := processes()
	if err != nil {
		return nil, fmt.Errorf("looking for the processes of tasks: %w", err)
	}
	marks, recorded, confirmed := map[string]bool{}, map[int][]run{}, map[int]bool{}
	for _, r := range runs {
		marks[r.mark()] = true
		if session, ok := r.session(); ok {
			recorded[session] = append(recorded[session], r)
		}
	}
	for _, p := range all {
		if slices.ContainsFunc(recorded[p.session], p.belongsTo) {
			confirmed[p.session] = true
		}
	}
	return slices.DeleteFunc(all, func(p process) bool { return !confirmed[p.session] && !marks[p.mark()] }), nil
}

func processes() (all []process, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && !isKernels(pid) {
			if p, alive := inspect(pid); alive {
				all = append(all, p)
			}
		}
	}
	return all, err
}

// isKernels tells the kernel's many threads cheaply. They are in no session, and every task is in one.
func isKernels(pid int) bool {
	session, err := unix.Getsid(pid)
	return err == nil && session == 0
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

// What follows is unreadable, and so empty, if the process is gone or another user's.

func (p process) mark() string {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.pid))
	for variable := range strings.SplitSeq(string(environment), "\x00") {
		if mark, ok := strings.CutPrefix(variable, markVariable+"="); ok {
			return mark
		}
	}
	return ""
}

func (p process) belongsTo(r run) bool {
	folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.pid))
	return strings.HasPrefix(folder, r.dir+"/") || p.mark() == r.mark()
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

func (r run) session() (id int, recorded bool) {
	text, _ := os.ReadFile(r.sessionFile())
	id, err := strconv.Atoi(string(text))
	return id, err == nil
}
