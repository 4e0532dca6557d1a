//go:build unix

package torture

import (
	"errors"
	"syscall"
)

var unsupported error

const pauseSignal, resumeSignal = syscall.SIGSTOP, syscall.SIGCONT

// inGroup puts a new process in a leader's process group or, for 0, in one of its own. Either way,
// Ctrl-C does not reach it.
func inGroup(leader int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pgid: leader}
}

// signalOwnGroup refuses unless this process leads its group, which then holds only a run's processes.
func signalOwnGroup(signal syscall.Signal) error {
	if syscall.Getpgrp() != syscall.Getpid() {
		return errors.New("the guardian does not lead its process group")
	}
	return syscall.Kill(-syscall.Getpid(), signal)
}
