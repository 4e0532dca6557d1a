//go:build !unix

package torture

import (
	"errors"
	"syscall"
)

var unsupported = errors.New("torture needs the signals of Unix")

const pauseSignal, resumeSignal = syscall.Signal(-1), syscall.Signal(-2)

func inGroup(int) *syscall.SysProcAttr { return nil }

func signalOwnGroup(syscall.Signal) error { return unsupported }
