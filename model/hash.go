package model

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// Hash returns the fingerprint of a key. It is never zero.
func Hash(key []byte) uint64 {
	if isShort(len(key)) {
		return hashShort(start(key), uintptr(len(key)))
	}
	return max(xxh3.Hash(key), 1)
}

// AppendHashes appends the Hash of the key of each successor of a flat state, or zero for one that
// is equal to that state. It returns how many are not.
func (m *Machine[S]) AppendHashes(hashes []uint64, from *S, successors []S) (_ []uint64, changes int) {
	own := m.Key(from, nil)
	if isShort(len(own)) && len(m.padding) == 0 {
		return appendShortHashes(hashes, own, successors)
	}
	for i := range successors {
		var hash uint64
		if string(bytesOf(&successors[i])[:len(own)]) != string(own) {
			if key := m.Key(&successors[i], nil); len(m.padding) == 0 || string(key) != string(own) {
				hash = Hash(key)
				changes++
			}
		}
		hashes = append(hashes, hash)
	}
	return hashes, changes
}

// Hashing a short key costs less than a call, or than the branch that would skip it.
func isShort(size int) bool { return size >= 16 && size <= 128 }

func appendShortHashes[S any](hashes []uint64, from []byte, successors []S) (_ []uint64, changes int) {
	own, size := Hash(from), uintptr(len(from))
	for i := range successors {
		hash := hashShort(unsafe.Pointer(&successors[i]), size)
		changed := (hash ^ own | -(hash ^ own)) >> 63
		hashes, changes = append(hashes, hash*changed), changes+int(changed)
	}
	return hashes, changes
}

// hashShort folds 16 bytes at a time into one product, as wyhash does.
func hashShort(key unsafe.Pointer, size uintptr) uint64 {
	hash := uint64(size)
	for at := uintptr(0); at+16 < size; at += 16 {
		hash = mix(word(key, at), word(key, at+8)^hash)
	}
	return max(mix(mix(word(key, size-16), word(key, size-8)^hash), 0), 1)
}

func start(key []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(key)) }

func byteAt(key unsafe.Pointer, at uintptr) *byte { return (*byte)(unsafe.Add(key, at)) }

func word(key unsafe.Pointer, at uintptr) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(key, at))[:])
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0xa0761d6478bd642f, b^0xe7037ed1a0b428db)
	return high ^ low
}
