// Package wire says what processes send each other and keep in their logs and stores.
//
// Messages are the cores' own types. The frequent and the large ones are packed field by field, as
// layouts.go lists them. The rest are CBOR, so the names of their fields are part of the stored format.
package wire

import (
	"bytes"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

var (
	// Keys may hold any bytes, so strings are not written as text.
	encoder = must(cbor.EncOptions{String: cbor.StringToByteString}.EncMode())
	decoder = must(cbor.DecOptions{ByteStringToString: cbor.ByteStringToStringAllowed, MaxArrayElements: maxElements}.DecMode())
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Encode returns the bytes of a value, or of what it points to.
func Encode[T any](value T) []byte {
	room := scratch.Get().(*[]byte)
	defer scratch.Put(room)
	*room = AppendTo((*room)[:0], value)
	return bytes.Clone(*room)
}

// scratch spares each value the growing of its slice.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

// AppendTo appends what Encode would return.
func AppendTo[T any](b []byte, value T) []byte {
	if p := (packer{bytes: b}); p.layOut(&value) || p.layOut(value) {
		return p.bytes
	}
	return append(b, must(encoder.Marshal(value))...)
}

// Decode reads what Encode wrote. The value shares no memory with the bytes.
func Decode[T any](encoded []byte) (T, error) {
	return decode[T](packer{bytes: encoded, reading: true})
}

// Borrow is Decode for bytes that will not change. The value may keep them alive.
func Borrow[T any](encoded []byte) (T, error) {
	return decode[T](packer{bytes: encoded, reading: true, borrowing: true})
}

func decode[T any](p packer) (value T, err error) {
	if p.layOut(&value) {
		return value, p.finish()
	}
	target := new(T) // only this one escapes to the heap
	err = decoder.Unmarshal(p.bytes, target)
	return *target, err
}
