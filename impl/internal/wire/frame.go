package wire

import (
	"encoding/binary"
	"errors"
	"math"
)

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
