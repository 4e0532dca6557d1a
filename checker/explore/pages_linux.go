package explore

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// useHugePages spares a large table most of its page faults and TLB misses.
func useHugePages[E uint32 | uint64](slots []E) {
	if len(slots) >= 1<<19 {
		advise(slots, unix.MADV_HUGEPAGE)
	}
}

// release gives back the memory of slots that will not be read again, ahead of the collector.
func release(slots []uint64) { advise(slots, unix.MADV_DONTNEED) }

// advise applies to the whole pages inside slots. Advice that the kernel refuses costs only speed.
func advise[E uint32 | uint64](slots []E, advice int) {
	start := unsafe.SliceData(slots)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(start)), len(slots)*int(unsafe.Sizeof(*start)))
	page := os.Getpagesize()
	skip := int(-uintptr(unsafe.Pointer(start)) & uintptr(page-1))
	if whole := (len(bytes) - skip) / page * page; whole > 0 {
		_ = unix.Madvise(bytes[skip:skip+whole], advice)
	}
}
