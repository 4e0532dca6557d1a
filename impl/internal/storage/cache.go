package storage

import "github.com/VictoriaMetrics/fastcache"

// valueCacheBytes is the most that a valueCache holds.
const valueCacheBytes = 64 << 20

// A valueCache holds values that were read lately, but none of the log. A hit costs far less than
// one in Pebble's cache of blocks. The zero value is empty.
type valueCache struct{ values *fastcache.Cache }

func (c *valueCache) get(key []byte) ([]byte, bool) {
	if c.values == nil {
		return nil, false
	}
	return c.values.HasGet([]byte{}, key)
}

func (c *valueCache) add(key, value []byte) {
	if string(key) < StatePrefix {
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

// dropRange drops everything, unless the range ends among the keys that are never cached.
func (c *valueCache) dropRange(to []byte) {
	if string(to) > StatePrefix {
		c.clear()
	}
}

func (c *valueCache) clear() {
	if c.values != nil {
		c.values.Reset() // its memory is outside the heap
		c.values = nil
	}
}
