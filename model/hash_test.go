package model_test

import (
	"math"
	"slices"
	"testing"

	"github.com/handoff-protocols/handoff/model"
)

// States are mostly zero, with a few small integers. Each half of their hashes must collide no more
// often than random numbers do.
func TestHashOfSmallIntegers(t *testing.T) {
	const keys = 1 << 18
	expected := float64(keys) * keys / (1 << 29)
	for _, size := range []int{9, 16, 24, 37, 89, 128, 400} {
		for _, stride := range []int{1, size / 9} {
			var high, low []uint64
			for n := range keys {
				key := make([]byte, size)
				for digit := range 9 {
					key[size-1-digit*stride] = byte(n >> (2 * digit) & 3)
				}
				high, low = append(high, model.Hash(key)>>36), append(low, model.Hash(key)&(1<<28-1))
			}
			for _, halves := range [][]uint64{high, low} {
				slices.Sort(halves)
				if got := keys - len(slices.Compact(halves)); math.Abs(float64(got)-expected) > 5*math.Sqrt(expected) {
					t.Errorf("keys of %d bytes have %d collisions in 28 bits, where chance gives %.0f", size, got, expected)
				}
			}
		}
	}
}
