package explore

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// useHugePages spares a large array most of its page faults and TLB misses.
func useHugePages[E any](values []E) {
	if bytes := bytesOf(values); len(bytes) >= 4<<20 {
		advise(bytes, unix.MADV_HUGEPAGE)
	}
}

// release gives back the memory of slots that will not be read again, ahead of the collector.
func release(slots []uint64) { advise(bytesOf(slots), unix.MADV_DONTNEED) }

// advise applies to the whole pages inside some bytes. Advice that the kernel refuses costs only speed.
func advise(bytes []byte, advice int) {
	page := os.Getpagesize()
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) & uintptr(page-1))
	if whole := (len(bytes) - skip) / page * page; whole > 0 {
		_ = unix.Madvise(bytes[skip:skip+whole], advice)
	}
}
