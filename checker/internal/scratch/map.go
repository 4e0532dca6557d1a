package scratch

import (
	"encoding/binary"
	"io"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// Map is a hash table on disk. It takes constant time for each key and no memory, where a mapped
// B-tree takes more of both as it grows. Keys are told apart by 128 bits of a hash with a random seed.
//
// The zero value is empty, and makes its files at the first Put. It is not safe for concurrent use.
type Map struct {
	index, values *File
	seed          uint64
	buckets       uint64 // in the index: a power of two
	end           uint64 // of the values
	bucket        [bucketBytes]byte
}

// Entry is a key and its value, which may not be empty.
type Entry struct {
	Key   string
	Value []byte
}

// slot is a place in a bucket. It is free if its size is 0, or if its hash belongs to another bucket.
type slot struct {
	hash     xxh3.Uint128
	at, size uint64
}

const (
	slotBytes   = 32
	bucketBytes = 64 * slotBytes
)

func readSlot(b []byte) slot {
	order := binary.LittleEndian
	return slot{xxh3.Uint128{Hi: order.Uint64(b), Lo: order.Uint64(b[8:])}, order.Uint64(b[16:]), order.Uint64(b[24:])}
}

func (s slot) bytes() []byte {
	b := make([]byte, 0, slotBytes)
	for _, word := range [...]uint64{s.hash.Hi, s.hash.Lo, s.at, s.size} {
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	return b
}

// Get returns the value of a key, or nil.
func (m *Map) Get(key string) ([]byte, error) {
	if m.buckets == 0 {
		return nil, nil
	}
	found, _, err := m.find(xxh3.HashString128Seed(key, m.seed))
	if err != nil || found.size == 0 {
		return nil, err
	}
	value := make([]byte, found.size)
	_, err = m.values.ReadAt(value, int64(found.at))
	return value, err
}

// Put stores entries. After an error, each of their keys has its old value or its new one.
func (m *Map) Put(entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := m.open(); err != nil {
		return err
	}
	var values []byte
	slots := make([]slot, len(entries))
	for i, entry := range entries {
		slots[i] = slot{xxh3.HashString128Seed(entry.Key, m.seed), m.end + uint64(len(values)), uint64(len(entry.Value))}
		values = append(values, entry.Value...)
	}
	_, err := m.values.WriteAt(values, int64(m.end))
	m.end += uint64(len(values))
	for i := 0; err == nil && i < len(slots); i++ {
		err = m.insert(slots[i])
	}
	return err
}

// Close frees the files. Get then fails, unless the map was empty.
func (m *Map) Close() {
	m.index.Discard()
	m.values.Discard()
}

func (m *Map) open() (err error) {
	if m.buckets > 0 {
		return nil
	}
	if m.index, err = Create("index"); err == nil {
		m.values, err = Create("values")
	}
	if err == nil {
		err = m.index.Truncate(bucketBytes)
	}
	if err != nil {
		m.Close()
		return err
	}
	m.seed, m.buckets = rand.Uint64(), 1
	return nil
}

const full = -1

// find returns the slot of a hash and its place in the index. If there is none, it returns a free place.
func (m *Map) find(hash xxh3.Uint128) (found slot, place int64, err error) {
	home := hash.Lo & (m.buckets - 1)
	start := int64(home) * bucketBytes
	if _, err := m.index.ReadAt(m.bucket[:], start); err != nil {
		return slot{}, full, err
	}
	place = full
	for at := int64(0); at < bucketBytes; at += slotBytes {
		if s := readSlot(m.bucket[at:]); s.hash == hash {
			return s, start + at, nil
		} else if s.size == 0 || s.hash.Lo&(m.buckets-1) != home {
			place = start + at
		}
	}
	return slot{}, place, nil
}

func (m *Map) insert(s slot) error {
	for {
		_, place, err := m.find(s.hash)
		if err != nil {
			return err
		}
		if place != full {
			_, err = m.index.WriteAt(s.bytes(), place)
			return err
		}
		if err := m.double(); err != nil {
			return err
		}
	}
}

// double appends a copy of the index to itself. Each slot is then at home in one half, and free in the other.
func (m *Map) double() error {
	size := int64(m.buckets) * bucketBytes
	_, err := io.Copy(io.NewOffsetWriter(m.index, size), io.NewSectionReader(m.index, 0, size))
	if err == nil {
		m.buckets *= 2
	}
	return err
}
