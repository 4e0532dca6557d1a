package histories

import (
	"errors"
	"fmt"
	"io"

	"github.com/handoff-protocols/handoff/histories/internal/edn"
)

// ednDecoder reads an operation written as an EDN map.
type ednDecoder struct {
	names   names
	scratch []byte
}

func (d *ednDecoder) decode(data []byte, e *event) (int, error) {
	s := edn.Scanner{Data: data}
	c, err := s.Peek()
	if c == '#' { // such as #jepsen.history.Op
		s.Atom()
		c, err = s.Peek()
	}
	if err == nil && c != '{' {
		return s.Pos, fmt.Errorf("expected an operation, which starts with {, but found %q", c)
	}
	for s.Pos++; err == nil; {
		if c, err = s.Peek(); c == '}' {
			return s.Pos + 1, nil
		} else if err == nil {
			err = d.field(&s, e)
		}
	}
	return s.Pos, err
}

func (d *ednDecoder) field(s *edn.Scanner, e *event) (err error) {
	if s.Data[s.Pos] != ':' {
		return skipOddField(s)
	}
	name := s.Atom()
	if s.Pos == len(s.Data) {
		return io.ErrUnexpectedEOF // the name may go on
	}
	f := operationField(name[1:])
	if f == 0 {
		return s.Skip()
	}
	start := s.Pos
	if d.scratch, err = s.Append(d.scratch[:0]); err != nil {
		if f == valueField {
			e.flaw, s.Pos = err, start
			return s.Skip()
		}
		return err
	}
	e.set(f, d.scratch, &d.names)
	return e.claim(f, name)
}

// skipOddField passes over an entry whose key is not a keyword. Only a string is plausible:
// anything else is what is left of a damaged line.
func skipOddField(s *edn.Scanner) error {
	switch c := s.Data[s.Pos]; c {
	case '"':
		if err := s.Skip(); err != nil {
			return err
		}
		return s.Skip()
	case '{', '#':
		return errors.New("the operation has no closing }")
	default:
		return fmt.Errorf("expected the name of a field, such as :value, but found %q", c)
	}
}

// parseEDN reads the first value in text.
func parseEDN(text []byte) (value Value, rest []byte, err error) {
	s := edn.Scanner{Data: text}
	canonical, err := s.Append(nil)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the value is incomplete")
	}
	return valueOf(canonical), text[s.Pos:], err
}
