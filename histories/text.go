package histories

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/acarl005/stripansi"
)

// table reads Jepsen's history.txt, in which every line is an operation or the rest of an error.
type table struct {
	in      *window
	names   names
	inError bool // the last operation may have free text, which may have several lines
}

var partOfRow = regexp.MustCompile(`^\d+\s*(?:\t|$)|:(?:invoke|ok|fail|info)\s`)

func (t *table) next(e *event) error {
	for {
		_, err := t.in.peek()
		if *e = (event{line: t.in.line}); err != nil {
			return err
		}
		line, err := t.in.takeLine()
		if err != nil {
			return err
		}
		if !t.inError || partOfRow.Match(line) {
			err := parseRow(line, e, &t.names)
			t.inError = e.isNemesis() || bytes.Count(line, []byte("\t")) > 3
			return err
		}
	}
}

// console reads Jepsen's log, in which operations are the rows that certain loggers print. Rows
// without a logger's prefix are the part of the history that a failed run prints again.
type console struct {
	in         *window
	names      names
	text, rows bool // whether any of each was seen
}

var (
	logger = regexp.MustCompile(`jepsen\.(?:util|print)\]?(?::|\s+-)?\s+`)
	// rowStart also takes a row that is damaged after its process, so that it is not passed over.
	rowStart = regexp.MustCompile(`^(?:\d+(?:\s*$|\t|\s+:)|\S+\s+:(?:invoke|ok|fail|info)\s)`)
)

func (c *console) next(e *event) error {
	for {
		*e = event{line: c.in.line}
		line, err := c.in.takeLine()
		if errors.Is(err, io.EOF) && c.text && !c.rows {
			e.line = 1
			return errors.New("this is not a history: it is not EDN or JSON, and no line is an operation as Jepsen prints them")
		} else if err != nil {
			return err
		}
		if bytes.IndexByte(line, '\x1b') >= 0 { // a terminal's colours
			line = []byte(stripansi.Strip(string(line)))
		}
		if trimmed := bytes.TrimSpace(line); len(trimmed) == 0 || isComment(trimmed) {
			continue
		}
		c.text = true
		if prefix := logger.FindIndex(line); prefix != nil && rowStart.Match(line[prefix[1]:]) {
			c.rows = true
			return parseRow(line[prefix[1]:], e, &c.names)
		}
	}
}

// parseRow reads a process, a type, a function and a value, split by tabs or spaces.
// What follows them is the text of an error.
func parseRow(row []byte, e *event, names *names) (err error) {
	row = bytes.TrimRight(row, "\r\n")
	tabbed := false
	for _, f := range []field{processField, typeField, fField} {
		row = bytes.TrimLeft(row, " \t")
		end := bytes.IndexAny(row, " \t")
		if end < 0 {
			end = len(row)
		}
		if e.set(f, row[:end], names); e.isNemesis() {
			return nil
		}
		if end == len(row) {
			return errors.New("an operation needs four columns: process, type, function and value")
		}
		e.has |= f
		tabbed, row = row[end] == '\t', row[end+1:]
	}
	if e.kind != "invoke" && e.kind != "ok" {
		return nil // the value does not matter, and may be anything
	}
	if tabbed {
		column, _, _ := bytes.Cut(row, []byte("\t"))
		e.value, err = parseColumn(bytes.TrimSpace(column))
	} else {
		e.value, _, err = parseEDN(row)
	}
	return err
}

// parseColumn reads a value that stands alone. Jepsen prints strings there without their quotes.
func parseColumn(column []byte) (Value, error) {
	value, rest, err := parseEDN(column)
	if len(column) > 0 && strings.IndexByte(`[({"#`, column[0]) >= 0 {
		if err == nil && len(rest) > 0 {
			err = fmt.Errorf("unexpected %.40q after the value", rest)
		}
		return value, err
	}
	if err == nil && len(rest) == 0 && isLiteral(value) {
		return value, nil
	}
	return Quote(string(column)), nil
}

func isLiteral(atom Value) bool {
	return atom == Nil || atom == "true" || atom == "false" || strings.IndexByte(":-0123456789", atom[0]) >= 0
}
