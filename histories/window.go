package histories

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errTooLarge = fmt.Errorf("one event is larger than %d MiB, or is never closed", MaxEventSize>>20)

// plainText undoes compression, and decodes text that has a byte-order mark.
func plainText(raw io.Reader) (text io.Reader, err error) {
	buffered := bufio.NewReader(raw)
	text = buffered
	switch magic, _ := buffered.Peek(4); { // an error comes again with the first read
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		text, err = gzip.NewReader(buffered)
	case string(magic) == "\x28\xb5\x2f\xfd" || string(magic) == "\x50\x2a\x4d\x18": // pzstd starts with a skippable frame
		text, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1)) // starts no goroutine
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), err
}

// window holds the next part of a stream, which grows until a whole event fits.
type window struct {
	source io.Reader
	buffer []byte
	data   []byte // what is not yet consumed
	line   int    // of data[0]
	end    error  // why the source has no more
}

func newWindow(source io.Reader) *window {
	return &window{source: source, buffer: make([]byte, 64<<10), line: 1}
}

// grow adds to data, or returns io.EOF at the end of the stream.
func (w *window) grow() error {
	if w.end != nil {
		return w.end
	}
	if len(w.data) >= MaxEventSize {
		return errTooLarge
	}
	if len(w.data) > len(w.buffer)/2 {
		w.buffer = make([]byte, min(2*len(w.buffer), MaxEventSize))
	}
	filled := copy(w.buffer, w.data)
	for filled < len(w.buffer) && w.end == nil {
		var n int
		n, w.end = w.source.Read(w.buffer[filled:])
		filled += n
	}
	if errors.Is(w.end, io.ErrUnexpectedEOF) {
		w.end = errors.New("the compressed file is cut short")
	}
	w.data = w.buffer[:filled]
	endLinesWithLF(w.data)
	return nil
}

// endLinesWithLF replaces each carriage return that ends a line by itself.
func endLinesWithLF(text []byte) {
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 || i == len(text)-1 {
			return
		}
		if text[i+1] != '\n' {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

func (w *window) consume(n int) {
	w.line += bytes.Count(w.data[:n], []byte("\n"))
	w.data = w.data[n:]
}

// peekLine returns the rest of the line, with its ending. It is valid until the window next grows.
func (w *window) peekLine() ([]byte, error) {
	for {
		if i := bytes.IndexByte(w.data, '\n'); i >= 0 {
			return w.data[:i+1], nil
		}
		if err := w.grow(); errors.Is(err, io.EOF) && len(w.data) > 0 {
			return w.data, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (w *window) takeLine() ([]byte, error) {
	line, err := w.peekLine()
	w.consume(len(line))
	return line, err
}

// peek moves past space, commas and comments, and returns the next byte.
func (w *window) peek() (byte, error) {
	for {
		if len(w.data) < 2 {
			if err := w.grow(); err == nil {
				continue
			} else if len(w.data) == 0 || !errors.Is(err, io.EOF) {
				return 0, err
			}
		}
		switch c := w.data[0]; {
		case c == '\n':
			w.line++
			fallthrough
		case c == ' ' || c == '\t' || c == '\r' || c == ',':
			w.data = w.data[1:]
		case isComment(w.data):
			if _, err := w.takeLine(); err != nil {
				return 0, err
			}
		default:
			return c, nil
		}
	}
}

// isComment reports whether text starts with ; or //, or with a # that starts nothing in EDN.
func isComment(text []byte) bool {
	if len(text) < 2 {
		return string(text) == ";" || string(text) == "#"
	}
	return text[0] == ';' || string(text[:2]) == "//" || text[0] == '#' && (text[1] <= ' ' || text[1] == '#')
}
