package histories

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handoff-protocols/handoff/histories/internal/edn"
)

// jsonDecoder reads an event written as a JSON object.
type jsonDecoder struct {
	tokens  jsontext.Decoder
	input   bytes.Buffer // which tokens reads in place
	fields  field        // those to keep
	names   names
	scratch []byte
	args    []Arg
}

func newJSONDecoder() *jsonDecoder { return &jsonDecoder{fields: ^field(0)} }

func (d *jsonDecoder) reset(data []byte) {
	d.input = *bytes.NewBuffer(data)
	d.tokens.Reset(&d.input, jsontext.AllowDuplicateNames(true)) // claim finds those that matter
}

func (d *jsonDecoder) decode(data []byte, e *event) (int, error) {
	d.reset(data)
	err := d.object(func(name []byte) error { return d.field(name, e) })
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return int(syntax.ByteOffset), syntax.Err
	}
	return int(d.tokens.InputOffset()), err
}

// object reads an object. The name that member gets is valid until it reads the value.
func (d *jsonDecoder) object(member func(name []byte) error) error {
	if token, err := d.tokens.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return fmt.Errorf("expected an object, which starts with {, but found %s", token)
	}
	for d.tokens.PeekKind() != '}' {
		name, err := d.text()
		if err != nil {
			return err
		}
		if err := member(name); err != nil {
			return err
		}
	}
	_, err := d.tokens.ReadToken()
	return err
}

func (d *jsonDecoder) field(name []byte, e *event) (err error) {
	f := operationField(name)
	if f == 0 {
		f = ownFields[string(name)] & d.fields
	}
	if err := e.claim(f, name); err != nil {
		return err
	}
	switch {
	case f == 0:
		return d.skip()
	case f&jepsenFields == 0:
		return d.ownField(f, e)
	}
	d.scratch, err = d.value(d.scratch[:0])
	e.set(f, d.scratch, &d.names)
	return err
}

func (d *jsonDecoder) ownField(f field, e *event) error {
	switch f {
	case nodeField:
		return d.name(&e.node)
	case incarnationField:
		return d.number(&e.incarnation)
	case seqField:
		return d.number(&e.sequence)
	case lamportField:
		return d.number(&e.lamport)
	case groupField:
		return d.name(&e.group)
	case indexField:
		return d.number(&e.index)
	case partField:
		return d.number(&e.part)
	case specField:
		return d.name(&e.step.Spec)
	case instanceField:
		return d.name(&e.step.Instance)
	case actionField:
		return d.name(&e.step.Action)
	case argsField:
		d.args = d.args[:0]
		err := d.object(d.arg)
		e.step.Args = slices.Clone(d.args)
		return err
	case timeField:
		return d.time(&e.time)
	default:
		return d.name(&e.lost)
	}
}

func (d *jsonDecoder) arg(name []byte) (err error) {
	arg := Arg{Name: d.names.intern(name)}
	switch kind := d.tokens.PeekKind(); kind {
	case '"':
		arg.Kind = TextArg
		err = d.name(&arg.Text)
	case 't', 'f':
		arg = Flag(arg.Name, kind == 't')
		err = d.skip()
	default:
		err = d.number(&arg.Number)
	}
	d.args = append(d.args, arg)
	return err
}

func (d *jsonDecoder) text() ([]byte, error) {
	raw, err := d.tokens.ReadValue()
	switch {
	case err != nil:
		return nil, err
	case raw[0] != '"':
		return nil, fmt.Errorf("expected a string, but found %.40s", raw)
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1], nil
	}
	return jsontext.AppendUnquote(nil, raw)
}

func (d *jsonDecoder) name(into *string) error {
	text, err := d.text()
	*into = d.names.intern(text)
	return err
}

func (d *jsonDecoder) number(into *uint64) error {
	raw, err := d.tokens.ReadValue()
	if err != nil {
		return err
	}
	if *into, err = strconv.ParseUint(string(raw), 10, 64); err != nil {
		return fmt.Errorf("expected a whole number from 0 up, but found %.40s", raw)
	}
	return nil
}

func (d *jsonDecoder) time(into *int64) error {
	raw, err := d.tokens.ReadValue()
	if err != nil {
		return err
	}
	if *into, err = strconv.ParseInt(string(raw), 10, 64); err != nil {
		return fmt.Errorf("expected a time in whole nanoseconds, but found %.40s", raw)
	}
	return nil
}

func (d *jsonDecoder) skip() error {
	for depth := d.tokens.StackDepth(); ; {
		if _, err := d.tokens.ReadToken(); err != nil || d.tokens.StackDepth() <= depth {
			return err
		}
		if d.tokens.StackDepth() > MaxDepth {
			return edn.ErrTooDeep
		}
	}
}

// value appends the next value as canonical EDN.
func (d *jsonDecoder) value(dst []byte) ([]byte, error) {
	if d.tokens.StackDepth() > MaxDepth {
		return nil, edn.ErrTooDeep
	}
	switch d.tokens.PeekKind() {
	case '[':
		return d.array(dst)
	case '{':
		var entries [][]byte
		err := d.object(func(name []byte) error {
			entry, err := d.value(append(appendQuoted(nil, name), ' '))
			entries = append(entries, entry)
			return err
		})
		return edn.AppendSorted(dst, entries), err
	case '"':
		text, err := d.text()
		return appendQuoted(dst, text), err
	case 'n':
		return append(dst, "nil"...), d.skip()
	}
	raw, err := d.tokens.ReadValue()
	if whole, fraction, ok := bytes.Cut(raw, []byte(".")); ok && len(bytes.Trim(fraction, "0")) == 0 {
		raw = whole // JSON has one kind of number, so 1.0 is 1
	}
	return append(dst, raw...), err
}

func (d *jsonDecoder) array(dst []byte) ([]byte, error) {
	_, err := d.tokens.ReadToken()
	dst = append(dst, '[')
	for first := true; err == nil && d.tokens.PeekKind() != ']'; first = false {
		if !first {
			dst = append(dst, ' ')
		}
		dst, err = d.value(dst)
	}
	if err == nil {
		_, err = d.tokens.ReadToken()
	}
	return append(dst, ']'), err
}

// appendQuoted is strconv.AppendQuote, made quick for text that needs no escape.
func appendQuoted(dst, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(dst, string(text))
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

func parseJSON(text []byte) (Value, error) {
	d := newJSONDecoder()
	d.reset(text)
	canonical, err := d.value(nil)
	if err != nil {
		return Nil, err
	}
	if _, err := d.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return Nil, errors.New("text follows the value")
	}
	return valueOf(canonical), nil
}
