package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// A packer writes fields or reads them, so that one function gives a type's layout for both.
// Numbers are varints, and whatever has a length follows it.
type packer struct {
	bytes     []byte // those written, or those left to read
	reading   bool
	borrowing bool
	malformed bool
}

// maxElements bounds the length of a list.
const maxElements = 1 << 20

func (p *packer) fail() { p.bytes, p.malformed = nil, true }

func (p *packer) finish() error {
	if p.malformed || len(p.bytes) > 0 {
		return errors.New("the bytes are malformed")
	}
	return nil
}

// varint writes n and returns it, or returns what it reads.
func (p *packer) varint(n uint64) uint64 {
	if !p.reading {
		p.bytes = binary.AppendUvarint(p.bytes, n)
		return n
	}
	n, size := binary.Uvarint(p.bytes)
	if size <= 0 {
		p.fail()
		return 0
	}
	p.bytes = p.bytes[size:]
	return n
}

func (p *packer) take(size uint64) (taken []byte) {
	if size > uint64(len(p.bytes)) {
		p.fail()
		return nil
	}
	taken, p.bytes = p.bytes[:size:size], p.bytes[size:]
	return taken
}

func number[N ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~int](p *packer, field *N) {
	if n := p.varint(uint64(*field)); p.reading {
		if *field = N(n); uint64(*field) != n {
			p.fail()
		}
	}
}

func flag(p *packer, field *bool) {
	var n uint64
	if *field {
		n = 1
	}
	if n = p.varint(n); p.reading {
		if *field = n == 1; n > 1 {
			p.fail()
		}
	}
}

func text[S ~string](p *packer, field *S) {
	if size := p.varint(uint64(len(*field))); p.reading {
		*field = S(p.take(size))
	} else {
		p.bytes = append(p.bytes, *field...)
	}
}

// blob keeps nil, which is 0, apart from empty.
func blob(p *packer, field *[]byte) {
	var size uint64
	if *field != nil {
		size = uint64(len(*field)) + 1
	}
	switch size = p.varint(size); {
	case !p.reading:
		p.bytes = append(p.bytes, *field...)
	case size > 0 && p.borrowing:
		*field = p.take(size - 1)
	case size > 0:
		*field = bytes.Clone(p.take(size - 1))
	}
}

// optional handles whether a pointer is set, and returns it for the caller to lay out.
func optional[T any](p *packer, field **T) *T {
	set := *field != nil
	if flag(p, &set); p.reading && set {
		*field = new(T)
	}
	return *field
}

func texts[L ~[]S, S ~string](p *packer, field *L) {
	for i := range list(p, field) {
		text(p, &(*field)[i])
	}
}

// list handles the length of a list, and returns the elements for the caller to lay out.
func list[L ~[]E, E any](p *packer, field *L) L {
	switch length := p.varint(uint64(len(*field))); {
	case !p.reading || length == 0:
	case length > min(uint64(len(p.bytes)), maxElements):
		p.fail()
	default:
		*field = make(L, length)
	}
	return *field
}
