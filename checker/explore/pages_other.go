//go:build !linux

package explore

func useHugePages[E any]([]E) {}

func release([]uint64) {}
