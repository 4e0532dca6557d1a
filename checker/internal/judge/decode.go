package judge

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// errTooLarge marks a run that may be right, but that the spec's state cannot hold.
var errTooLarge = errors.New("the spec has no room for this")

// decoder turns the arguments of a recorded step into the parameter of an action. The fields of a
// struct are matched by name, and any other type takes the one argument that there is.
type decoder struct {
	value  reflect.Value
	fields []field
}

type field struct {
	name  string // empty if the field is the whole parameter
	value reflect.Value
	slots int               // for a model.ID
	words map[string]uint64 // for an enumeration
}

func newDecoder(param reflect.Type) *decoder {
	d := &decoder{value: reflect.New(param).Elem()}
	if param.Kind() != reflect.Struct {
		d.fields = []field{newField("", d.value)}
		return d
	}
	d.addFields(d.value)
	return d
}

func (d *decoder) addFields(of reflect.Value) {
	for info, value := range of.Fields() {
		if info.Anonymous && value.Kind() == reflect.Struct {
			d.addFields(value)
		} else {
			d.fields = append(d.fields, newField(model.LowerName(info.Name), value))
		}
	}
}

func newField(name string, value reflect.Value) field {
	f := field{name: name, value: value}
	if id, ok := reflect.TypeAssert[model.ID](reflect.New(value.Type())); ok {
		f.slots = id.Slots()
	} else {
		f.words = wordsOf(value.Type())
	}
	return f
}

// wordsOf lists the names of an enumeration: a uint8 with a String method, which may panic past
// the last value.
func wordsOf(t reflect.Type) (words map[string]uint64) {
	value := reflect.New(t)
	stringer, ok := reflect.TypeAssert[fmt.Stringer](value)
	if !ok || t.Kind() != reflect.Uint8 {
		return nil
	}
	defer func() { _ = recover() }()
	words = map[string]uint64{}
	for n := range uint64(256) {
		value.Elem().SetUint(n)
		if _, taken := words[stringer.String()]; !taken {
			words[stringer.String()] = n
		}
	}
	return words
}

func (d *decoder) decode(args []histories.Arg, names *Names) error {
	if len(args) != len(d.fields) {
		return d.wrongArguments()
	}
	for i := range d.fields {
		f := &d.fields[i]
		at := slices.IndexFunc(args, func(arg histories.Arg) bool { return f.name == "" || arg.Name == f.name })
		if at < 0 {
			return d.wrongArguments()
		}
		if err := f.set(args[at], names); err != nil {
			return fmt.Errorf("%s: %w", args[at].Name, err)
		}
	}
	return nil
}

func (d *decoder) wrongArguments() error {
	var names []string
	for _, f := range d.fields {
		names = append(names, f.name)
	}
	switch {
	case len(names) == 0:
		return errors.New("the action takes no arguments")
	case names[0] == "":
		return errors.New("the action takes one argument")
	default:
		return errors.New("the action takes the arguments " + strings.Join(names, ", "))
	}
}

func (f *field) set(arg histories.Arg, names *Names) error {
	switch {
	case !f.value.CanSet():
		return errors.New("the field of the spec's parameter is not exported")
	case f.slots > 0 && arg.Kind != histories.FlagArg:
		slot := names.slot(f.value.Type(), arg.Value())
		if slot >= f.slots {
			return fmt.Errorf("%w: one instance may name %d of %v", errTooLarge, f.slots, f.value.Type())
		}
		return f.setNumber(uint64(slot))
	case f.words != nil:
		if number, known := f.words[arg.Value()]; known {
			return f.setNumber(number)
		}
	case f.value.Kind() == reflect.Bool && arg.Kind == histories.FlagArg:
		f.value.SetBool(arg.Number != 0)
		return nil
	case f.value.Kind() == reflect.String && arg.Kind == histories.TextArg:
		f.value.SetString(arg.Text)
		return nil
	case arg.Kind == histories.NumberArg:
		return f.setNumber(arg.Number)
	}
	return fmt.Errorf("%q is not a %v", arg.Value(), f.value.Type())
}

func (f *field) setNumber(n uint64) error {
	switch {
	case f.value.CanUint() && !f.value.OverflowUint(n):
		f.value.SetUint(n)
	case f.value.CanInt() && int64(n) >= 0 && !f.value.OverflowInt(int64(n)):
		f.value.SetInt(int64(n))
	case f.value.CanUint() || f.value.CanInt():
		return fmt.Errorf("%w: %d does not fit a %v", errTooLarge, n, f.value.Type())
	default:
		return fmt.Errorf("%d is not a %v", n, f.value.Type())
	}
	return nil
}
