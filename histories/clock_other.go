//go:build !linux

package histories

func hostClock() Clock { return processClock() }
