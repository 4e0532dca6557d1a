//go:build !linux

package explore

func useHugePages[E uint32 | uint64]([]E) {}

func release([]uint64) {}
