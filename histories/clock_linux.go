package histories

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// hostClock is the monotonic clock that the processes of one boot and time namespace share.
func hostClock() Clock {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return processClock()
	}
	namespace, _ := os.Readlink("/proc/self/ns/time") // older kernels have only one
	return Clock{
		ID: strings.TrimSpace("boot " + strings.TrimSpace(string(boot)) + " " + namespace),
		Now: func() int64 {
			var now unix.Timespec
			_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // fails only for an unknown clock
			return now.Nano()
		},
	}
}
