package histories

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Recorder writes a history. It is safe for concurrent use.
//
// Every event reaches the writer in one Write before the call that records it returns, so a file
// survives kill -9. After the first error nothing more is recorded, and Close returns that error.
type Recorder struct {
	clock  Clock
	closer io.Closer // the file, if the recorder opened it

	mu        sync.Mutex
	out       io.Writer
	line      []byte
	err       error
	time      int64
	lamport   uint64
	processes int   // how many process numbers have been given out
	idle      []int // those that are free again
	nodes     map[life]*Node
}

// Option changes how a Recorder records.
type Option func(*Recorder)

// WithClock times operations by the given clock instead of the host's monotonic one.
// A seeded run with a simulated clock writes the same bytes each time.
func WithClock(clock Clock) Option { return func(r *Recorder) { r.clock = clock } }

// headerLine is a Header with the fields that the recorder fills in.
type headerLine struct {
	Version int `json:"handoff"`
	Header
	Clock string `json:"clock"`
}

// NewRecorder starts a history on out.
func NewRecorder(out io.Writer, header Header, options ...Option) *Recorder {
	r := &Recorder{out: out, nodes: map[life]*Node{}}
	for _, option := range options {
		option(r)
	}
	if r.clock.Now == nil {
		r.clock = hostClock()
	}
	r.time = r.clock.Now()
	r.line, r.err = json.Marshal(headerLine{Version, header, r.clock.ID}, json.Deterministic(true))
	r.line = append(r.line, '\n')
	r.flush()
	return r
}

// Create starts a history in a file, replacing any file of that name.
func Create(path string, header Header, options ...Option) (*Recorder, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return recordTo(file, header, options)
}

func recordTo(file *os.File, header Header, options []Option) (*Recorder, error) {
	r := NewRecorder(file, header, options...)
	if r.closer = file; r.err != nil {
		return nil, r.Close()
	}
	return r, nil
}

// Err returns the error that stopped the recording, if there was one.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Close ends the recording, and closes the file if the recorder opened it.
// Calls that are still open stay in doubt.
func (r *Recorder) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.err
	if errors.Is(err, errClosed) {
		return nil
	}
	if r.closer != nil {
		err = errors.Join(err, r.closer.Close())
	}
	if r.closer, r.err = nil, err; err == nil {
		r.err = errClosed
	}
	return err
}

var errClosed = errors.New("the history is closed")

func (r *Recorder) flush() {
	if r.err == nil {
		_, r.err = r.out.Write(r.line)
	}
	r.line = r.line[:0]
}

// lose ends the history with a line that says why, so that what came before cannot pass for all.
func (r *Recorder) lose(cause error) {
	if r.err != nil {
		return
	}
	r.line, _ = jsontext.AppendQuote([]byte(`{"lost":`), cause.Error()) // mends invalid UTF-8 itself
	r.line = append(r.line, "}\n"...)
	r.flush()
	r.err = fmt.Errorf("an event could not be recorded: %w", cause)
}

// name starts a field of the object that is being written.
func (r *Recorder) name(name string) {
	if r.line[len(r.line)-1] != '{' {
		r.line = append(r.line, ',')
	}
	r.quote(name)
	r.line = append(r.line, ':')
}

func (r *Recorder) quote(text string) {
	var err error
	if r.line, err = jsontext.AppendQuote(r.line, text); err != nil {
		r.lose(err)
		r.line = append(r.line, '{') // the rest of the event goes nowhere
	}
}

func (r *Recorder) text(name, text string) {
	r.name(name)
	r.quote(text)
}

func (r *Recorder) number(name string, n uint64) {
	r.name(name)
	r.line = strconv.AppendUint(r.line, n, 10)
}

// endLine closes the event that began at start.
func (r *Recorder) endLine(start int) {
	if r.line = append(r.line, "}\n"...); len(r.line)-start > MaxEventSize {
		r.lose(errTooLarge)
	}
}
