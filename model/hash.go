package model

import "github.com/zeebo/xxh3"

// Hash returns the fingerprint of a key. It is never zero.
func Hash(key []byte) uint64 { return max(xxh3.Hash(key), 1) }

// AppendHashes appends the Hash of the key of each successor of a flat state, or zero for one that
// is equal to that state. It returns how many are not.
func (m *Machine[S]) AppendHashes(hashes []uint64, from *S, successors []S) (_ []uint64, changes int) {
	own := m.Key(from, nil)
	for i := range successors {
		var hash uint64
		if key := bytesOf(&successors[i])[:len(own)]; string(key) != string(own) {
			for _, at := range m.padding {
				key[at] = 0
			}
			if len(m.padding) == 0 || string(key) != string(own) {
				hash = Hash(key)
				changes++
			}
		}
		hashes = append(hashes, hash)
	}
	return hashes, changes
}
