package storage

import (
	"bytes"

	"github.com/VictoriaMetrics/fastcache"
)

// valueCacheBytes is the most that a valueCache holds.
const valueCacheBytes = 64 << 20

// A valueCache holds values of the replicated state that were read lately. A hit costs a tenth of
// one in Pebble's cache of blocks. The zero value is empty.
type valueCache struct{ values *fastcache.Cache }

func (c *valueCache) get(key []byte) ([]byte, bool) {
	if c.values == nil {
		return nil, false
	}
	return c.values.HasGet([]byte{}, key)
}

func (c *valueCache) add(key, value []byte) {
	if !bytes.HasPrefix(key, []byte(StatePrefix)) {
		return
	}
	if c.values == nil {
		c.values = fastcache.New(valueCacheBytes)
	}
	c.values.Set(key, value)
}

func (c *valueCache) drop(key []byte) {
	if c.values != nil {
		c.values.Del(key)
	}
}

// dropRange drops everything, unless the range lies outside the state, as the log does.
func (c *valueCache) dropRange(from, to []byte) {
	if string(to) > StatePrefix && bytes.Compare(from, PrefixEnd([]byte(StatePrefix))) < 0 {
		c.clear()
	}
}

func (c *valueCache) clear() {
	if c.values != nil {
		c.values.Reset() // its memory is outside the heap
		c.values = nil
	}
}
