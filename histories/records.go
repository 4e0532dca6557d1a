package histories

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handoff-protocols/handoff/histories/internal/edn"
)

// decoder reads the event at the start of data, and returns how far it got.
// It returns io.ErrUnexpectedEOF if data ends first.
type decoder interface {
	decode(data []byte, e *event) (int, error)
}

// records reads EDN maps or JSON objects, bare or inside one vector, list or array.
type records struct {
	in      *window
	decoder decoder
	closer  byte // the bracket that must follow the last event, or 0
	closed  bool
	own     bool // a recorder wrote the file, so a crash may have torn its last line
}

var (
	errTorn  = errors.New("the last line was cut short, as by a crash, and is left out")
	errNewer = fmt.Errorf("this program reads up to version %d, so upgrade it", Version)
)

func newRecords(in *window, decoder decoder) *records {
	r := &records{in: in, decoder: decoder}
	if c, _ := in.peek(); c == '[' || c == '(' { // next meets the same error
		r.closer = edn.Closer(c)
		in.consume(1)
	}
	return r
}

func (r *records) next(e *event) error {
	for {
		c, err := r.in.peek()
		*e = event{line: r.in.line}
		switch {
		case errors.Is(err, io.EOF) && r.closer != 0 && !r.closed:
			return fmt.Errorf("the file ends before the closing %c", r.closer)
		case err != nil:
			return err
		case r.closed:
			return fmt.Errorf("text follows the closing %c", r.closer)
		case c == r.closer && c != 0:
			r.closed = true
			r.in.consume(1)
		case bytes.HasPrefix(r.in.data, []byte("#_")):
			if err := r.read(discarder{}, e); err != nil {
				return err
			}
		default:
			return r.read(r.decoder, e)
		}
	}
}

// read decodes one event, again with more of the stream for as long as it does not fit.
func (r *records) read(decoder decoder, e *event) error {
	for {
		n, err := decoder.decode(r.in.data, e)
		if err == nil {
			r.in.consume(n)
			return nil
		}
		if n < len(r.in.data) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return r.damage(err, n)
		}
		*e = event{line: e.line}
		if more := r.in.grow(); errors.Is(more, io.EOF) {
			return r.damage(err, 0)
		} else if more != nil {
			return more
		}
	}
}

// damage explains an event that could not be decoded past offset.
func (r *records) damage(cause error, offset int) error {
	lines := bytes.Count(r.in.data[:offset], []byte("\n"))
	switch {
	case r.own && r.torn():
		return errTorn
	case errors.Is(cause, io.ErrUnexpectedEOF):
		return errors.New("the file ends inside this event")
	case lines > 0:
		return fmt.Errorf("%w (seen on line %d)", cause, r.in.line+lines)
	}
	return cause
}

// torn reports whether all that is left is the beginning of one line. A power cut may pad it with zeros.
func (r *records) torn() bool {
	line, err := r.in.takeLine()
	if err != nil {
		return false
	}
	_, err = r.decoder.decode(bytes.TrimRight(line, "\x00\r\n"), new(event))
	_, end := r.in.peek()
	return errors.Is(end, io.EOF) && (errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF))
}

// discarder passes over an event that #_ comments out.
type discarder struct{}

func (discarder) decode(data []byte, _ *event) (int, error) {
	s := edn.Scanner{Data: data, Pos: len("#_")}
	err := s.Skip()
	return s.Pos, err
}

// headerDecoder reads the header of our format. It leaves any other object where it is.
type headerDecoder struct{ header *headerLine }

func (d headerDecoder) decode(data []byte, _ *event) (int, error) {
	raw, err := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)).ReadValue()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, err
	}
	var mark struct {
		Version jsontext.Value `json:"handoff"`
	}
	_ = json.Unmarshal(raw, &mark) // the decoder of events names what is wrong with anything else
	if mark.Version == nil {
		return 0, nil
	}
	if json.Unmarshal(mark.Version, &d.header.Version) != nil || d.header.Version < 1 {
		return 0, fmt.Errorf("%.40s is not a format version", mark.Version)
	}
	if d.header.Version > Version {
		return 0, fmt.Errorf("the format is version %d: %w", d.header.Version, errNewer)
	}
	return len(raw), json.Unmarshal(raw, d.header)
}
