package executor

import (
	"os"
	"syscall"
)

// os/exec adds SYSTEMROOT.
func baseEnvironment(scratch string) []string {
	return []string{"USERPROFILE=" + scratch, "TEMP=" + scratch, "TMP=" + scratch}
}

func isolation() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Windows has no TERM and no signal for a group: the program alone is killed.
func terminateGroup(leader *os.Process) { killGroup(leader) }

func killGroup(leader *os.Process) { _ = leader.Kill() }
