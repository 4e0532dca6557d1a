//go:build unix

package executor

import (
	"os"
	"syscall"
)

func baseEnvironment(scratch string) []string {
	return []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + scratch, "TMPDIR=" + scratch}
}

// Signalling a group fails only if nothing is left that we may signal.

func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
