package sequential

import (
	"strconv"
	"strings"
)

// KeyValueInput is an operation on one key. Make one with Get, Put, Append or Swap.
type KeyValueInput struct {
	kind       keyValueKind
	from, text string
}

type keyValueKind uint8

const (
	get keyValueKind = iota
	put
	appendText
	swap
)

// Mismatch is the output of a Swap that found another text.
const Mismatch = "mismatch"

// Get returns the key's text.
func Get() KeyValueInput { return KeyValueInput{kind: get} }

// Put replaces the key's text.
func Put(text string) KeyValueInput { return KeyValueInput{kind: put, text: text} }

// Append adds to the end of the key's text.
func Append(text string) KeyValueInput { return KeyValueInput{kind: appendText, text: text} }

// Swap is a compare-and-set of the key's text.
func Swap(from, to string) KeyValueInput { return KeyValueInput{swap, from, to} }

func (in KeyValueInput) String() string {
	switch in.kind {
	case put:
		return "put " + strconv.Quote(in.text)
	case appendText:
		return "append " + strconv.Quote(in.text)
	case swap:
		return "cas " + strconv.Quote(in.from) + " to " + strconv.Quote(in.text)
	default:
		return "get"
	}
}

// KeyValue is one key of a store of strings, with get, put, append and compare-and-set. It starts
// empty. The output is what a get returned, or Mismatch, and empty otherwise.
func KeyValue() Model[string, KeyValueInput, string] {
	return Model[string, KeyValueInput, string]{
		Name:     "kv",
		Apply:    applyKeyValue,
		ReadOnly: func(in KeyValueInput) bool { return in.kind == get },
		Access:   KeyValueInput.access,
		Extends:  func(in KeyValueInput) bool { return in.kind == appendText },
		Precedes: func(text, later string) bool { return strings.HasPrefix(later, text) },
		Result: func(in KeyValueInput, out string) string {
			if in.kind != get && out == "" {
				return ""
			}
			return strconv.Quote(out)
		},
	}
}

func applyKeyValue(text string, in KeyValueInput) (next, output string) {
	switch in.kind {
	case put:
		return in.text, ""
	case appendText:
		return text + in.text, ""
	case swap:
		if text != in.from {
			return text, Mismatch
		}
		return in.text, ""
	default:
		return text, text
	}
}

func (in KeyValueInput) access(out *string) (Access[string], bool) {
	if in.kind == get {
		return observes(out), true
	}
	plain := out == nil || *out == ""
	if in.kind == swap {
		return swaps(in.from, in.text), plain
	}
	return leaves(in.text), in.kind == put && plain
}
