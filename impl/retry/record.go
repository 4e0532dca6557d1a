package retry

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/handoff-protocols/handoff/impl/takeover"
)

// The keys that the server keeps in each shard.
const (
	prefix        = "\x00retry/"
	epochKey      = prefix + "epoch" // the latest that the shard has given out; it is never deleted
	sessionPrefix = prefix + "session/"
)

// Reserved reports whether a key of a shard is the server's own. A mutation that changes one is refused.
func Reserved(key string) bool { return strings.HasPrefix(key, prefix) }

// nextEpoch returns an epoch that the shard has never given out, and the item that uses it up.
func nextEpoch(shard Shard) (counter takeover.Item, epoch uint64, err error) {
	if stored := shard.Get(epochKey); len(stored) == 8 {
		epoch = binary.BigEndian.Uint64(stored)
	} else if stored != nil {
		return counter, 0, corrupt(epochKey)
	}
	return takeover.Item{Key: epochKey, Value: binary.BigEndian.AppendUint64(nil, epoch+1)}, epoch + 1, nil
}

// record is a server's side of a session. The zero value stands for a session that it does not have.
type record struct {
	epoch     uint64
	watermark uint64 // the results of lower calls are forgotten
	idle      bool   // it has not been used since the last sweep
	results   [Window]result
}

// result is what a mutation came to. The zero value is none.
type result struct {
	status Status
	value  []byte
}

func (r *record) result(sequence uint64) *result { return &r.results[sequence%Window] }

// has reports whether a call at or above the watermark has a result.
func (r *record) has(sequence uint64) bool {
	return sequence-r.watermark < Window && r.result(sequence).status != 0
}

// forget raises the watermark, and reports whether it was lower.
func (r *record) forget(below uint64) bool {
	if below <= r.watermark {
		return false
	}
	for i := range min(below-r.watermark, Window) {
		*r.result(r.watermark + i) = result{}
	}
	r.watermark = below
	return true
}

// A stored record is its epoch and its watermark in 8 bytes each, and a byte for idle. Each result
// follows: a byte for its place, a byte for its status, its length in 4 bytes, and its value.
const (
	recordHeader = 17
	resultHeader = 6
)

func (r *record) encode() []byte {
	size := recordHeader
	for i := range r.results {
		if r.results[i].status != 0 {
			size += resultHeader + len(r.results[i].value)
		}
	}
	b := binary.BigEndian.AppendUint64(make([]byte, 0, size), r.epoch)
	if b = append(binary.BigEndian.AppendUint64(b, r.watermark), 0); r.idle {
		b[recordHeader-1] = 1
	}
	for i := range r.results {
		if result := &r.results[i]; result.status != 0 {
			b = binary.BigEndian.AppendUint32(append(b, byte(i), byte(result.status)), uint32(len(result.value)))
			b = append(b, result.value...)
		}
	}
	return b
}

// decode reads the value of a key, which may be nil. The results share its bytes.
func (r *record) decode(key string, b []byte) error {
	if *r = (record{}); b == nil {
		return nil
	}
	if len(b) < recordHeader {
		return corrupt(key)
	}
	r.epoch, r.watermark, r.idle = binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:]), b[recordHeader-1] != 0
	for b = b[recordHeader:]; len(b) >= resultHeader; {
		place, status, end := b[0], Status(b[1]), resultHeader+uint64(binary.BigEndian.Uint32(b[2:]))
		if place >= Window || status != Done && status != Refused || end > uint64(len(b)) {
			break
		}
		r.results[place], b = result{status, b[resultHeader:end]}, b[end:]
	}
	if len(b) > 0 || r.epoch == 0 {
		return corrupt(key)
	}
	return nil
}

func corrupt(key string) error { return fmt.Errorf("the item %q is corrupt", key) }
