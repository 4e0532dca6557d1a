//go:build unix && !linux

package executor

import "syscall"

func isolation() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
