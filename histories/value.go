package histories

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/handoff-protocols/handoff/histories/internal/edn"
)

// Value is a key, argument or result in a history. Whatever the file's format, it holds canonical
// EDN, such as 4, "4" or [1 nil], so == compares values.
type Value string

// Nil is EDN's nil, JSON's null, and a value that is absent.
const Nil Value = ""

// ParseValue reads one value written as JSON or EDN.
func ParseValue(text string) (Value, error) {
	if value, err := parseJSON([]byte(text)); err == nil {
		return value, nil
	}
	value, rest, err := parseEDN([]byte(text))
	if err == nil && strings.TrimSpace(string(rest)) != "" {
		err = errors.New("it is more than one value")
	}
	if err != nil {
		return Nil, fmt.Errorf("%s is neither JSON nor EDN: %w", text, err)
	}
	return value, nil
}

// Quote returns the value of a string.
func Quote(text string) Value { return Value(strconv.Quote(text)) }

func valueOf(canonical []byte) Value {
	if string(canonical) == "nil" {
		return Nil
	}
	return Value(canonical)
}

func (v Value) String() string {
	if v == Nil {
		return "nil"
	}
	return string(v)
}

// Text returns the contents of a string, or the name of a keyword, which JSON writes as a string.
func (v Value) Text() (string, bool) {
	if name, ok := strings.CutPrefix(string(v), ":"); ok {
		return name, true
	}
	if !strings.HasPrefix(string(v), `"`) {
		return "", false
	}
	text, err := strconv.Unquote(string(v))
	return text, err == nil
}

// Int returns the value as an integer.
func (v Value) Int() (int64, bool) {
	n, err := strconv.ParseInt(string(v), 10, 64)
	return n, err == nil
}

// Items returns the elements of a vector, list or array.
func (v Value) Items() ([]Value, bool) { return v.split("[") }

// Pair returns the elements of a vector that has two.
func (v Value) Pair() (first, second Value, ok bool) {
	if items, _ := v.Items(); len(items) == 2 {
		return items[0], items[1], true
	}
	return Nil, Nil, false
}

// Map returns the entries of a map or object.
func (v Value) Map() (map[Value]Value, bool) {
	items, ok := v.split("{")
	if !ok {
		return nil, false
	}
	entries := make(map[Value]Value, len(items)/2)
	for i := 1; i < len(items); i += 2 {
		entries[items[i-1]] = items[i]
	}
	return entries, true
}

func (v Value) split(opener string) ([]Value, bool) {
	if !strings.HasPrefix(string(v), opener) {
		return nil, false
	}
	forms := edn.Split([]byte(v))
	items := make([]Value, len(forms))
	for i, form := range forms {
		items[i] = valueOf(form)
	}
	return items, true
}
