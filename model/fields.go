package model

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"unicode"
	"unsafe"
)

// Field is one part of a state, written for people.
type Field struct {
	Name  string // such as Groups[1].Phase
	Value string
	Zero  bool // the value is the zero of its type
}

// InFlight is the value of a field that is a message.
const InFlight = "in flight"

// Fields lists the parts of a state. A type with a String method is one part, and so is each
// message in flight.
func Fields[S any](s *S) []Field {
	return appendFields(nil, "", reflect.ValueOf(s).Elem())
}

func appendFields(fields []Field, path string, v reflect.Value) []Field {
	v = readable(v)
	if network, ok := reflect.TypeAssert[anyNetwork](v.Addr()); ok {
		for _, message := range network.messages() {
			fields = append(fields, Field{Name: message, Value: InFlight})
		}
		return fields
	}
	_, whole := reflect.TypeAssert[fmt.Stringer](v.Addr())
	switch {
	case v.Kind() == reflect.Struct && (!whole || path == ""):
		for field, value := range v.Fields() {
			fields = appendFields(fields, strings.TrimPrefix(path+"."+field.Name, "."), value)
		}
	case v.Kind() == reflect.Array && !whole:
		for i := range v.Len() {
			fields = appendFields(fields, fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	default:
		fields = append(fields, Field{Name: cmp.Or(path, "state"), Value: format(v), Zero: v.IsZero()})
	}
	return fields
}

// readable lets an unexported field be read like any other.
func readable(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

// format writes an addressable value on one line.
func format(v reflect.Value) string {
	v = readable(v)
	if stringer, ok := reflect.TypeAssert[fmt.Stringer](v.Addr()); ok {
		return stringer.String()
	}
	if v.Kind() == reflect.Struct {
		return "(" + formatFields(v) + ")"
	}
	return fmt.Sprint(v.Interface())
}

func formatFields(v reflect.Value) string {
	var parts []string
	for field, value := range v.Fields() {
		parts = append(parts, LowerName(field.Name)+"="+format(value))
	}
	return strings.Join(parts, ", ")
}

func describe[P any](action About, param P) Description {
	return Description{Actor: action.Role, Action: call(action.Name, param)}
}

// describeReceipt tells of a step that takes a message, which may stand below the watermark of the one in flight.
func describeReceipt[M any](action About, message, inFlight M) Description {
	step := describe(action, message)
	step.Receives = []Envelope{{Text: call(reflect.TypeFor[M]().Name(), inFlight)}}
	return step
}

// call writes an action or a message with its parameter, such as Prepare(m2).
func call[P any](name string, param P) string {
	v := reflect.ValueOf(&param).Elem()
	switch _, whole := reflect.TypeAssert[fmt.Stringer](v.Addr()); {
	case whole || v.Kind() != reflect.Struct:
		return name + "(" + format(v) + ")"
	case v.NumField() == 0:
		return name
	default:
		return name + format(v)
	}
}

// LowerName returns the name by which histories and the command line know a field: EarlyTimeouts
// is early-timeouts.
func LowerName(field string) string {
	var name []rune
	letters := []rune(field)
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && unicode.IsLower(letters[i-1]) {
			name = append(name, '-')
		}
		name = append(name, unicode.ToLower(letter))
	}
	return string(name)
}
