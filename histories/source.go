package histories

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// Format is a way to write a history.
type Format string

// The formats. Read tells them apart by content, never by a file's name.
const (
	JSON Format = "json" // ours, or Jepsen's as an array or one object a line
	EDN  Format = "edn"  // Jepsen's history.edn
	TXT  Format = "txt"  // Jepsen's history.txt
	Log  Format = "log"  // Jepsen's console log
)

// Validate returns an error unless the format is one of those above, or empty.
func (f Format) Validate() error {
	if slices.Contains([]Format{"", JSON, EDN, TXT, Log}, f) {
		return nil
	}
	return fmt.Errorf("there is no format %q: the formats are %s, %s, %s and %s", f, JSON, EDN, TXT, Log)
}

// source is one file that is being read.
type source struct {
	name   string
	header headerLine // zero unless the format is ours
	events interface{ next(*event) error }

	head    event         // the latest event
	count   int64         // of operation events so far
	time    int64         // of the latest operation event
	lamport uint64        // of the latest step
	open    map[Value]int // each busy process's operation
}

func newSource(name string, raw io.Reader, format Format) (*source, error) {
	text, err := plainText(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	in := newWindow(text)
	if format == "" {
		format = detect(in)
	}
	s := &source{name: name, open: map[Value]int{}}
	switch format {
	case JSON:
		err = s.startJSON(in)
	case EDN:
		s.events = newRecords(in, &ednDecoder{})
	case TXT:
		s.events = &table{in: in}
	case Log:
		s.events = &console{in: in}
	default:
		err = format.Validate()
	}
	return s, err
}

func (s *source) startJSON(in *window) error {
	decoder := newJSONDecoder()
	events := newRecords(in, decoder)
	if c, _ := in.peek(); c == '{' { // next meets the same error
		if err := events.read(headerDecoder{&s.header}, &s.head); err != nil {
			return &Error{Position{s.name, in.line}, err}
		}
	}
	if events.own = s.own(); !events.own {
		decoder.fields = jepsenFields
	}
	s.events = events
	return nil
}

func (s *source) own() bool { return s.header.Version != 0 }

func (s *source) at() Position { return Position{s.name, s.head.line} }

const blank = `(?:[\s,]|(?:;|//|# ).*\n)*`

var (
	jsonStart  = regexp.MustCompile(`^\[?` + blank + `\{\s*"`)
	ednStart   = regexp.MustCompile(`^(?:[\[(]` + blank + `)?(?:[{\])]|#[\w.:/-]+\s*\{|$)`)
	tableStart = regexp.MustCompile(`^\S+[ \t]+:(?:invoke|ok|fail|info)\s`)
)

// detect tells the format from how the text begins. A log may begin with anything.
func detect(in *window) Format {
	if _, err := in.peek(); err != nil && !errors.Is(err, io.EOF) {
		return Log // which meets the same error
	}
	if len(in.data) < len(in.buffer)/2 {
		_ = in.grow() // an error comes again with the next read
	}
	switch {
	case jsonStart.Match(in.data):
		return JSON
	case ednStart.Match(in.data):
		return EDN
	case tableStart.Match(in.data):
		return TXT
	}
	return Log
}
