package histories

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// ReadOptions adjust Read. The zero value detects the format and only counts protocol steps.
type ReadOptions struct {
	Format Format
	// Step gets each protocol step in causal order, and a replicated one only once.
	// Steps are not kept, so any number of them takes the same memory.
	Step func(at Position, step Step)
}

// Read reads a file, a folder of our files as one run, or the history in a Jepsen store folder.
// Files may be compressed with gzip or zstd. A flaw in a file is returned as an [*Error].
func Read(ctx context.Context, path string, options ReadOptions) (*History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return readFolder(ctx, path, options)
	}
	return ReadStream(ctx, path, file, options)
}

// ReadStream is Read for a stream, such as standard input. Positions call it name.
func ReadStream(ctx context.Context, name string, stream io.Reader, options ReadOptions) (*History, error) {
	only, err := newSource(name, stream, options.Format)
	if err != nil {
		return nil, err
	}
	return readRun(ctx, []*source{only}, options)
}

// run assembles a History from the events of its files.
type run struct {
	History
	ctx     context.Context
	timed   bool          // there are several files, so operations are ordered by their clocks
	blocks  [][]Operation // growing by blocks copies each operation once
	numbers sequences
	logs    map[string]*groupLog
}

const blockSize = 1024

func readRun(ctx context.Context, sources []*source, options ReadOptions) (*History, error) {
	r := &run{ctx: ctx, timed: len(sources) > 1, numbers: sequences{}, logs: map[string]*groupLog{}}
	for _, s := range sources {
		if err := r.adopt(s); err != nil {
			return nil, err
		}
	}
	if err := r.merge(sources, options.Step); err != nil {
		return nil, err
	}
	r.Operations = slices.Concat(r.blocks...)
	if r.timed {
		r.settleClocks(sources)
	}
	return new(r.History), nil
}

// adopt takes what a file's header says about the run.
func (r *run) adopt(s *source) error {
	if r.Version == 0 {
		r.Header, r.Version = s.header.Header, s.header.Version
	}
	if model := s.header.Model; r.Model == "" {
		r.Model = model
	} else if model != "" && model != r.Model {
		return Position{s.name, 1}.Errorf("the model is %s here, but %s in another file of the run", model, r.Model)
	}
	s.time = math.MinInt64
	return nil
}

// settleClocks says which clock timed each file. If only one has operations, its lines order them
// more finely than any clock.
func (r *run) settleClocks(sources []*source) {
	r.Clocks = map[string]string{}
	for _, s := range sources {
		if s.count > 0 {
			r.Clocks[s.name] = s.header.Clock
			if s.header.Clock == "" {
				r.Clocks[s.name] = "the clock of " + s.name
			}
		}
	}
	if len(r.Clocks) > 1 {
		return
	}
	r.Clocks = nil
	if slices.ContainsFunc(r.Operations, func(op Operation) bool { return op.EndLine == op.At.Line }) {
		return // it has been resaved without its line breaks
	}
	for i := range r.Operations {
		op := &r.Operations[i]
		op.Call, op.Return = int64(op.At.Line), int64(op.EndLine)
	}
}

// advance reads a file's operations up to its next protocol step, and reports whether there is one.
func (r *run) advance(s *source) (bool, error) {
	for {
		if r.ctx.Err() != nil {
			return false, context.Cause(r.ctx)
		}
		err := s.events.next(&s.head)
		switch {
		case err == nil && s.head.isStep():
			if err = s.checkStep(); err == nil {
				return true, nil
			}
		case err == nil && s.head.has&lostField != 0:
			r.gap(s.at(), "the recorder stopped early: %s", s.head.lost)
		case err == nil:
			err = r.operation(s)
		case errors.Is(err, io.EOF):
			return false, nil
		case errors.Is(err, errTorn):
			r.Notes = append(r.Notes, fmt.Sprintf("%s: %v", s.at(), err))
			return false, nil
		}
		if err != nil {
			return false, &Error{s.at(), err}
		}
	}
}

func (r *run) gap(at Position, format string, args ...any) {
	const most = 10
	if len(r.Gaps) < most {
		r.Gaps = append(r.Gaps, at.Errorf(format, args...).Error())
	}
}

// operation takes an invocation or a completion.
func (r *run) operation(s *source) error {
	e := &s.head
	when := s.count // as Jepsen's :index
	if s.count++; e.isNemesis() {
		return nil
	}
	if err := s.checkOperation(); err != nil {
		return err
	}
	if r.timed {
		when = e.time
	}
	switch e.kind {
	case "invoke":
		return r.invoke(s, when)
	case "ok":
		return r.complete(s, OK, when)
	case "fail":
		return r.complete(s, Fail, when)
	case "info":
		return r.complete(s, Info, when)
	}
	return fmt.Errorf("the type is %.40q, but must be invoke, ok, fail or info", e.kind)
}

func (s *source) checkOperation() error {
	e := &s.head
	if needed := typeField | processField | fField; e.has&needed != needed {
		if e.has == 0 && s.own() {
			return errors.New("this is no operation or step; if it is another file's header, put the files in one folder instead of joining them")
		}
		return errors.New("an operation needs the fields type, process and f")
	}
	switch {
	case e.flaw != nil && (e.kind == "invoke" || e.kind == "ok"):
		return e.flaw
	case !s.own():
		return nil
	case e.has&timeField == 0:
		return errors.New("an operation needs the field time")
	case e.time < s.time:
		return fmt.Errorf("the time goes back, from %d to %d", s.time, e.time)
	}
	s.time = e.time
	return nil
}

func (r *run) invoke(s *source, when int64) error {
	e := &s.head
	if i, busy := s.open[e.process]; busy {
		return fmt.Errorf("process %.40s invokes again before completing its operation of line %d", e.process, r.at(i).At.Line)
	}
	if len(r.blocks) == 0 || len(r.blocks[len(r.blocks)-1]) == blockSize {
		r.blocks = append(r.blocks, make([]Operation, 0, blockSize))
	}
	last := len(r.blocks) - 1
	s.open[e.process] = last*blockSize + len(r.blocks[last])
	r.blocks[last] = append(r.blocks[last], Operation{Process: e.process, F: e.f, Key: e.key, Input: e.value, Call: when, At: s.at()})
	return nil
}

func (r *run) complete(s *source, outcome Outcome, when int64) error {
	e := &s.head
	i, busy := s.open[e.process]
	if !busy {
		return fmt.Errorf("process %.40s completes an operation that it did not invoke", e.process)
	}
	delete(s.open, e.process)
	op := r.at(i)
	if e.f != op.F {
		return fmt.Errorf("process %.40s completes %.40s, but invoked %.40s on line %d", e.process, e.f, op.F, op.At.Line)
	}
	if e.key != Nil && e.key != op.Key {
		return fmt.Errorf("process %.40s completes on key %.40s, but invoked on key %.40s on line %d", e.process, e.key, op.Key, op.At.Line)
	}
	op.Outcome, op.Return, op.EndLine = outcome, when, e.line
	if outcome == OK {
		op.Output, op.Revision = e.value, e.revision
	}
	return nil
}

func (r *run) at(i int) *Operation { return &r.blocks[i/blockSize][i%blockSize] }
