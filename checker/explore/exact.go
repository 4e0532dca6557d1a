package explore

import (
	"sync"

	"github.com/zeebo/xxh3"
)

// register keeps whole states, and gives each a number that no other has and that serves as its fingerprint.
type register struct {
	parts [registerParts]struct {
		sync.Mutex
		numbers map[string]uint64
		_       [48]byte // keeps the next lock off this cache line
	}
}

const registerParts = 256

func (r *register) number(key []byte) uint64 {
	index := xxh3.Hash(key) % registerParts
	part := &r.parts[index]
	part.Lock()
	defer part.Unlock()
	number, known := part.numbers[string(key)]
	if !known {
		if part.numbers == nil {
			part.numbers = map[string]uint64{}
		}
		// An odd factor spreads the numbers over the table, and keeps them distinct and above zero.
		number = (uint64(len(part.numbers)+1)*registerParts + index) * 0x9e3779b97f4a7c15
		part.numbers[string(key)] = number
	}
	return number
}
