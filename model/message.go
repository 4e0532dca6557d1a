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
	subject   []int // the bytes of every field but the watermark
	watermark int   // the offset of the watermark, or -1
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
	watermark, err := watermarkOf(typ)
	if err != nil {
		return nil, err
	}
	if watermark >= 0 {
		clear(used[watermark:][:reflect.TypeFor[Counter]().Size()])
	}
	found := &shape{typ: typ, subject: offsets(used, true), watermark: watermark}
	shapes.Store(typ, found)
	return found, nil
}

func watermarkOf(typ reflect.Type) (int, error) {
	offset := -1
	if typ.Kind() != reflect.Struct {
		return offset, nil
	}
	for field := range typ.Fields() {
		tag, tagged := field.Tag.Lookup("model")
		if !tagged {
			continue
		}
		if tag != "watermark" || field.Type != reflect.TypeFor[Counter]() || offset >= 0 {
			return 0, fmt.Errorf("%s.%s: the only tag is `model:\"watermark\"`, on one Counter of a message", typ.Name(), field.Name)
		}
		offset = int(field.Offset)
	}
	return offset, nil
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
func (s *shape) level(message []byte) Counter {
	if s.watermark < 0 {
		return 0
	}
	return Counter(binary.NativeEndian.Uint32(message[s.watermark:]))
}

func (s *shape) setLevel(message []byte, level Counter) {
	if s.watermark >= 0 {
		binary.NativeEndian.PutUint32(message[s.watermark:], uint32(level))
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
type Sent map[string]Counter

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
