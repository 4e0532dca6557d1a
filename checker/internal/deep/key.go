package deep

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
)

// AppendKey appends bytes that are equal for two values only if they hold the same things. A nil
// slice or map has the key of an empty one.
func AppendKey[T any](key []byte, value T) []byte {
	k := keyer{key: key}
	k.add(reflect.ValueOf(&value).Elem())
	return k.key
}

type keyer struct {
	key  []byte
	seen []pointer
}

func (k *keyer) number(n uint64) { k.key = binary.AppendUvarint(k.key, n) }

func (k *keyer) text(s string) {
	k.number(uint64(len(s)))
	k.key = append(k.key, s...)
}

func (k *keyer) flag(set bool) bool {
	if set {
		k.number(1)
	} else {
		k.number(0)
	}
	return set
}

// add appends the key of an addressable value.
func (k *keyer) add(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanUint():
		k.number(v.Uint())
	case v.CanInt():
		k.key = binary.AppendVarint(k.key, v.Int())
	case v.CanFloat():
		k.number(math.Float64bits(v.Float()))
	case kind == reflect.Bool:
		k.flag(v.Bool())
	case kind == reflect.String:
		k.text(v.String())
	case kind == reflect.Struct:
		for _, f := range planOf(v.Type()).fields {
			k.add(f.of(v))
		}
	case kind == reflect.Array || kind == reflect.Slice:
		k.number(uint64(v.Len()))
		for i := range v.Len() {
			k.add(v.Index(i))
		}
	case kind == reflect.Map:
		k.addMap(v)
	case k.flag(v.IsZero()):
	case kind == reflect.Pointer:
		k.addPointer(v)
	case kind == reflect.Interface:
		k.text(v.Elem().Type().PkgPath() + " " + v.Elem().Type().String())
		k.add(addressable(v.Elem()))
	default:
		refuse(v.Type())
	}
}

// addPointer follows a pointer once, and after that says which one it was.
func (k *keyer) addPointer(v reflect.Value) {
	p := pointer{v.UnsafePointer(), v.Type()}
	earlier := slices.Index(k.seen, p)
	k.number(uint64(earlier + 1))
	if earlier < 0 {
		k.seen = append(k.seen, p)
		k.add(v.Elem())
	}
}

func (k *keyer) addMap(v reflect.Value) {
	type entry struct {
		key   []byte
		value reflect.Value
	}
	entries := make([]entry, 0, v.Len())
	for key, value := range v.Seq2() {
		var inner keyer
		inner.add(addressable(key))
		entries = append(entries, entry{inner.key, addressable(value)})
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	k.number(uint64(len(entries)))
	for _, e := range entries {
		k.key = append(k.key, e.key...)
		k.add(e.value)
	}
}
