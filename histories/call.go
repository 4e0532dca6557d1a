package histories

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
)

// Call is a client operation that has been invoked. End it once, with OK, Fail, Info or Done.
// One that never ends is in doubt.
type Call struct {
	// Revision, if set before the call ends, is the store's own place for the operation in the
	// order of its key. It is a hint that speeds the check, and a wrong one changes no verdict.
	Revision uint64

	recorder *Recorder
	process  int
	f, key   string
	ended    bool
}

// Invoke records that a client is about to call the function f, such as "get" or "put". Call it
// before the request is sent. The key may be empty. The argument is written as JSON: nil for a
// read, and [from, to] for "cas".
func (r *Recorder) Invoke(f, key string, argument any) *Call {
	value, err := encode(argument)
	r.mu.Lock()
	defer r.mu.Unlock()
	call := &Call{recorder: r, f: f, key: key, process: r.processes}
	if n := len(r.idle); n > 0 {
		call.process, r.idle = r.idle[n-1], r.idle[:n-1]
	} else {
		r.processes++
	}
	call.write("invoke", value, err)
	return call
}

// OK records that the operation happened, with the value that a read returned or else nil.
func (c *Call) OK(result any) { c.end("ok", result) }

// Fail records that the operation did not happen and never will, as when a compare-and-set finds
// another value. A timeout is not a failure: use Info.
func (c *Call) Fail() { c.end("fail", nil) }

// Info records that the operation may take effect at any later time, or never.
func (c *Call) Info() { c.end("info", nil) }

// Done records OK if err is nil, and otherwise Info, which is right for any error.
// The error's text is not recorded, since it could hold a credential.
func (c *Call) Done(result any, err error) {
	if err != nil {
		c.Info()
	} else {
		c.OK(result)
	}
}

func (c *Call) end(outcome string, result any) {
	value, err := encode(result)
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.ended {
		err = errors.New("a call was ended twice")
	}
	c.ended = true
	c.write(outcome, value, err)
	if outcome != "info" { // as in Jepsen, a process in doubt stays busy for ever
		r.idle = append(r.idle, c.process)
	}
}

func encode(value any) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	return json.Marshal(value, json.Deterministic(true))
}

// write reads the clock under the lock, so that the order of lines is the order of time.
func (c *Call) write(kind string, value []byte, encoding error) {
	r := c.recorder
	if encoding != nil {
		r.lose(encoding)
		return
	}
	r.line = append(r.line[:0], '{')
	r.text("type", kind)
	r.number("process", uint64(c.process))
	r.text("f", c.f)
	if c.key != "" {
		r.text("key", c.key)
	}
	if value != nil {
		r.name("value")
		r.line = append(r.line, value...)
	}
	if c.Revision != 0 {
		r.number("revision", c.Revision)
	}
	r.time = max(r.time, r.clock.Now())
	r.name("time")
	r.line = strconv.AppendInt(r.line, r.time, 10)
	r.endLine(0)
	r.flush()
}
