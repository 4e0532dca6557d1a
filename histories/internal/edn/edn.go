// Package edn scans what Clojure prints, and rewrites it so that equal values have equal text.
package edn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// MaxDepth is how deeply forms may nest.
const MaxDepth = 256

// ErrTooDeep refuses a form that nests past MaxDepth.
var ErrTooDeep = fmt.Errorf("values nest more than %d deep", MaxDepth)

// Scanner walks through Data. It returns io.ErrUnexpectedEOF if Data ends inside a form.
type Scanner struct {
	Data []byte
	Pos  int
}

var space, delimiter = class(" \t\r\n\f,"), class(" \t\r\n\f,;\"()[]{}")

func class(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// Closer returns the bracket that closes c, or 0 if c opens nothing.
func Closer(c byte) byte {
	switch c {
	case '(':
		return ')'
	case '[':
		return ']'
	case '{':
		return '}'
	}
	return 0
}

// Peek moves past space, comments and discarded forms, and returns the byte that it stops at.
func (s *Scanner) Peek() (byte, error) { return s.peek(0) }

func (s *Scanner) peek(depth int) (byte, error) {
	for s.Pos < len(s.Data) {
		switch c := s.Data[s.Pos]; {
		case space[c]:
			s.Pos++
		case c == ';':
			s.skipPast('\n')
		case c == '#' && s.at(1) == '_':
			s.Pos += 2
			if _, err := s.form(nil, depth+1); err != nil {
				return 0, err
			}
		default:
			return c, nil
		}
	}
	return 0, io.ErrUnexpectedEOF
}

// Atom reads a symbol, keyword, number or tag as it is written.
func (s *Scanner) Atom() []byte {
	rest := s.Data[s.Pos:]
	n := 0
	for n < len(rest) && !delimiter[rest[n]] {
		n++
	}
	s.Pos += n
	return rest[:n]
}

// Skip moves past one form.
func (s *Scanner) Skip() error {
	_, err := s.form(nil, 0)
	return err
}

// Append reads one form and appends its canonical text: lists become vectors, maps and sets are
// sorted, and strings are quoted as in Go.
func (s *Scanner) Append(dst []byte) ([]byte, error) {
	if dst == nil {
		dst = []byte{}
	}
	return s.form(dst, 0)
}

// form reads one form. With a nil dst, it and the methods that it calls write nothing.
func (s *Scanner) form(dst []byte, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	c, err := s.peek(depth)
	if err != nil {
		return nil, err
	}
	switch c {
	case '"':
		return s.text(dst)
	case '(', '[':
		return s.sequence(dst, depth)
	case '{':
		return s.unordered(dst, depth, 2)
	case ')', ']', '}':
		return nil, fmt.Errorf("unexpected %q", c)
	case '#':
		return s.dispatch(dst, depth)
	case '\\':
		return s.character(dst)
	}
	return write(dst, plainNumber(s.Atom())...), nil
}

// character reads a form such as \a, \] or \newline.
func (s *Scanner) character(dst []byte) ([]byte, error) {
	start := s.Pos
	if start+2 > len(s.Data) {
		return nil, io.ErrUnexpectedEOF
	}
	s.Pos += 2
	s.Atom()
	return write(dst, s.Data[start:s.Pos]...), nil
}

// dispatch reads a form that starts with #.
func (s *Scanner) dispatch(dst []byte, depth int) ([]byte, error) {
	start := s.Pos
	switch s.at(1) {
	case '{':
		s.Pos++
		return s.unordered(write(dst, '#'), depth, 1)
	case '#', '\'': // ##Inf, #'var
		return write(dst, s.Atom()...), nil
	case '<': // an object, as Clojure printed it before 1.7
		s.skipObject()
		return write(dst, s.Data[start:s.Pos]...), nil
	}
	return s.form(write(write(dst, s.Atom()...), ' '), depth+1) // a tag, a namespaced map or a pattern
}

func (s *Scanner) skipObject() {
	for open := 0; s.Pos < len(s.Data); {
		s.Pos++
		switch s.Data[s.Pos-1] {
		case '<':
			open++
		case '>':
			if open--; open == 0 {
				return
			}
		}
	}
}

func (s *Scanner) sequence(dst []byte, depth int) ([]byte, error) {
	closer := Closer(s.Data[s.Pos])
	s.Pos++
	dst = write(dst, '[')
	for first := true; ; first = false {
		c, err := s.peek(depth)
		if err != nil {
			return nil, err
		}
		if c == closer {
			s.Pos++
			return write(dst, ']'), nil
		}
		if !first {
			dst = write(dst, ' ')
		}
		if dst, err = s.form(dst, depth+1); err != nil {
			return nil, err
		}
	}
}

// unordered reads a set, whose entries have one form each, or a map, whose entries have two.
func (s *Scanner) unordered(dst []byte, depth, width int) ([]byte, error) {
	if dst == nil {
		return s.sequence(nil, depth)
	}
	flat, err := s.sequence([]byte{}, depth)
	if err != nil {
		return nil, err
	}
	forms := Split(flat)
	if len(forms)%width != 0 {
		return nil, errors.New("a map has a key without a value")
	}
	var entries [][]byte
	for entry := range slices.Chunk(forms, width) {
		entries = append(entries, bytes.Join(entry, []byte(" ")))
	}
	return AppendSorted(dst, entries), nil
}

// AppendSorted appends the entries of a map or set in canonical form.
func AppendSorted(dst []byte, entries [][]byte) []byte {
	slices.SortFunc(entries, bytes.Compare)
	dst = append(append(dst, '{'), bytes.Join(entries, []byte(", "))...)
	return append(dst, '}')
}

// Split returns the forms inside a canonical vector or map.
func Split(collection []byte) [][]byte {
	var forms [][]byte
	s := Scanner{Data: collection, Pos: 1}
	for {
		_, _ = s.Peek() // Skip meets the same error
		start := s.Pos
		if s.Skip() != nil {
			return forms
		}
		forms = append(forms, collection[start:s.Pos])
	}
}

func (s *Scanner) text(dst []byte) ([]byte, error) {
	start, plain := s.Pos, true
	for i := start + 1; i < len(s.Data); i++ {
		switch c := s.Data[i]; {
		case c == '"':
			s.Pos = i + 1
			if plain || dst == nil {
				return write(dst, s.Data[start:s.Pos]...), nil
			}
			text, err := unescape(s.Data[start+1 : i])
			return strconv.AppendQuote(dst, text), err
		case c == '\\':
			i++
			plain = false
		case c < ' ' || c > '~':
			plain = false
		}
	}
	return nil, io.ErrUnexpectedEOF
}

// plainNumber drops the parts of an integer that do not change its value, as in +7 and 7N.
func plainNumber(atom []byte) []byte {
	if len(atom) < 2 || atom[0] != '+' && atom[len(atom)-1] != 'N' {
		return atom
	}
	plain := bytes.TrimSuffix(bytes.TrimPrefix(atom, []byte("+")), []byte("N"))
	if digits := bytes.TrimPrefix(plain, []byte("-")); len(digits) == 0 || len(bytes.Trim(digits, "0123456789")) > 0 {
		return atom
	}
	return plain
}

func (s *Scanner) at(offset int) byte {
	if s.Pos+offset < len(s.Data) {
		return s.Data[s.Pos+offset]
	}
	return 0
}

func (s *Scanner) skipPast(c byte) {
	if i := bytes.IndexByte(s.Data[s.Pos:], c); i >= 0 {
		s.Pos += i + 1
	} else {
		s.Pos = len(s.Data)
	}
}

func write(dst []byte, text ...byte) []byte {
	if dst == nil {
		return nil
	}
	return append(dst, text...)
}
