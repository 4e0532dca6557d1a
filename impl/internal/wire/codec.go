// Package wire says what processes send each other and keep in their logs and stores.
//
// Messages are the cores' own types. The frequent and the large ones are packed field by field, as
// layouts.go lists them. The rest are CBOR, so the names of their fields are part of the stored format.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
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

// Kind says what the body of a frame or of a log entry is.
type Kind uint8

// The kinds. Their numbers are stored.
const (
	RaftKind         Kind = 1 // bytes for package replica
	RequestKind      Kind = 2 // a retry.Request, sent or logged
	ReplyKind        Kind = 3 // a retry.Reply
	TakeoverKind     Kind = 4 // a takeover.Message, sent or logged
	BootstrapKind    Kind = 5 // a bootstrap.Message
	RegistrationKind Kind = 6 // a registration.Message
	ReportKind       Kind = 7
	TidingsKind      Kind = 8

	PlacementKind Kind = 9  // a takeover.Command in the masters' log
	RegistryKind  Kind = 10 // a registration.Command there
	FoundingKind  Kind = 11 // the first Directory there
	AmendmentKind Kind = 12
)

// Frame is a message between processes, or an entry of a log.
type Frame struct {
	Kind Kind
	// Clock is the sender's logical clock, if it records a history.
	Clock uint64
	Body  []byte
}

// Append appends the frame's bytes.
func (f Frame) Append(b []byte) []byte {
	return append(binary.AppendUvarint(append(b, byte(f.Kind)), f.Clock), f.Body...)
}

// ParseFrame reads what Append wrote. The body is part of b.
func ParseFrame(b []byte) (Frame, error) {
	if len(b) > 0 {
		if clock, n := binary.Uvarint(b[1:]); n > 0 && clock <= math.MaxInt64/2 {
			return Frame{Kind(b[0]), clock, b[1+n:]}, nil
		}
	}
	return Frame{}, errors.New("the frame has no valid header")
}
