//go:build !linux

package executor

import "os/exec"

// awaitExit leaves the outcome in cmd.ProcessState.
func awaitExit(cmd *exec.Cmd) { _ = cmd.Wait() }

// killStrays does nothing: without /proc, a task's processes cannot be told from others.
func killStrays([]run) error { return nil }
