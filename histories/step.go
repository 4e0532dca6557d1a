package histories

import (
	"strconv"
	"strings"
)

// Step is a protocol event as a core states it: one action of a spec, taken in one instance.
// The recorder adds who took it and when.
type Step struct {
	Spec     string // such as "takeover"
	Instance string // the shard, task, client or node that the spec follows
	Action   string // the name of the spec's action
	Args     []Arg  // the action's parameter, field by field
}

// String writes the step as a call, such as Activate(group=g2, epoch=1).
func (s Step) String() string {
	args := make([]string, len(s.Args))
	for i, arg := range s.Args {
		args[i] = arg.Name + "=" + arg.Value()
	}
	return s.Action + "(" + strings.Join(args, ", ") + ")"
}

// Arg is one named argument of a Step. Make one with Number, Text or Flag.
type Arg struct {
	Name   string
	Kind   ArgKind
	Number uint64 // for NumberArg; 0 or 1 for FlagArg
	Text   string // for TextArg
}

// ArgKind says which JSON type an argument has.
type ArgKind uint8

// The kinds of argument.
const (
	NumberArg ArgKind = iota
	TextArg
	FlagArg
)

// Number makes an argument from a counter, such as an epoch or a sequence number.
func Number[N ~uint8 | ~uint16 | ~uint32 | ~uint64](name string, value N) Arg {
	return Arg{Name: name, Kind: NumberArg, Number: uint64(value)}
}

// Text makes an argument from the name of a party or of an enumerated value.
func Text[T ~string](name string, value T) Arg {
	return Arg{Name: name, Kind: TextArg, Text: string(value)}
}

// Flag makes an argument from a boolean.
func Flag(name string, value bool) Arg {
	arg := Arg{Name: name, Kind: FlagArg}
	if value {
		arg.Number = 1
	}
	return arg
}

// Value returns the argument's value as text.
func (a Arg) Value() string {
	switch a.Kind {
	case TextArg:
		return a.Text
	case FlagArg:
		return strconv.FormatBool(a.Number != 0)
	default:
		return strconv.FormatUint(a.Number, 10)
	}
}

// Position is a place in a history file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return p.File + ":" + strconv.Itoa(p.Line) }
