package model

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"sync"
)

// shape says how to read the bytes of one type of message.
type shape struct {
	typ       reflect.Type
	subject   []int   // the bytes of every field but the watermark
	watermark uintptr // the offset of the watermark
	width     uintptr // its size, or 0 if there is none
}

var shapes sync.Map // from reflect.Type to *shape

// shapeOf is the fast way to shapeFor, for use inside a step.
func (t *Step) shapeOf(typ reflect.Type) *shape {
	for _, known := range t.shapes {
		if known.typ == typ {
			return known
		}
	}
	found, err := shapeFor(typ)
	if err != nil {
		panic(err)
	}
	t.shapes = append(t.shapes, found)
	return found
}

func shapeFor(typ reflect.Type) (*shape, error) {
	if known, ok := shapes.Load(typ); ok {
		return known.(*shape), nil
	}
	used, err := significant(typ)
	if err != nil {
		return nil, err
	}
	found := &shape{typ: typ}
	if err := found.findWatermark(); err != nil {
		return nil, err
	}
	clear(used[found.watermark:][:found.width])
	found.subject = offsets(used, true)
	shapes.Store(typ, found)
	return found, nil
}

func (s *shape) findWatermark() error {
	if s.typ.Kind() != reflect.Struct {
		return nil
	}
	for field := range s.typ.Fields() {
		tag, tagged := field.Tag.Lookup("model")
		if !tagged {
			continue
		}
		if tag != "watermark" || !reflect.Zero(field.Type).CanUint() || s.width > 0 {
			return fmt.Errorf("%s.%s: the only tag is `model:\"watermark\"`, on one counter of a message", s.typ.Name(), field.Name)
		}
		s.watermark, s.width = field.Offset, field.Type.Size()
	}
	return nil
}

// compare orders messages by everything but their watermarks.
func (s *shape) compare(a, b []byte) int {
	for _, i := range s.subject {
		if a[i] != b[i] {
			return cmp.Compare(a[i], b[i])
		}
	}
	return 0
}

// level returns a message's watermark, or 0 if it has none.
func (s *shape) level(message []byte) uint64 {
	switch field := message[s.watermark:]; s.width {
	case 0:
		return 0
	case 1:
		return uint64(field[0])
	case 2:
		return uint64(binary.NativeEndian.Uint16(field))
	case 4:
		return uint64(binary.NativeEndian.Uint32(field))
	default:
		return binary.NativeEndian.Uint64(field)
	}
}

func (s *shape) setLevel(message []byte, level uint64) {
	switch field := message[s.watermark:]; s.width {
	case 1:
		field[0] = uint8(level)
	case 2:
		binary.NativeEndian.PutUint16(field, uint16(level))
	case 4:
		binary.NativeEndian.PutUint32(field, uint32(level))
	case 8:
		binary.NativeEndian.PutUint64(field, level)
	}
}

func (s *shape) appendSubject(key, message []byte) []byte {
	for _, i := range s.subject {
		key = append(key, message[i])
	}
	return key
}

// Sent is every message that one instance of a recorded run has sent, with its highest watermark.
// It stands in for the networks, since a real one may delay, lose and repeat without limit.
type Sent map[string]uint64

func (sent Sent) add(s *shape, message []byte) {
	key := sentKey(s, message)
	sent[key] = max(sent[key], s.level(message))
}

func (sent Sent) has(s *shape, message []byte) bool {
	level, ok := sent[sentKey(s, message)]
	return ok && s.level(message) <= level
}

func sentKey(s *shape, message []byte) string {
	key := append(make([]byte, 0, 64), s.typ.String()...)
	return string(s.appendSubject(append(key, 0), message))
}
