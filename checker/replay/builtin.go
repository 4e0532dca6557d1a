package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

var registerFunctions = []string{"read", "write", "cas"}

var builtin = []Model{
	{name: "register", functions: registerFunctions, check: checkRegister, suits: func(op *histories.Operation) bool {
		return slices.Contains(registerFunctions, op.F) && !holdsTransaction(op.Input)
	}},
	{name: "kv", functions: []string{"get", "put", "append", "delete", "cas"}, check: checkKeyValue},
	{name: "mutex", functions: []string{"acquire", "release"}, check: checkMutex},
	{name: multiRegister, functions: []string{"txn"}, check: checkMultiRegister, suits: func(op *histories.Operation) bool {
		return op.F == "txn" || (op.F == "read" || op.F == "write") && holdsTransaction(op.Input)
	}},
}

type (
	registerInput  = sequential.RegisterInput[histories.Value]
	registerOutput = sequential.RegisterOutput[histories.Value]
)

func (j job) initialOr(fallback histories.Value) histories.Value {
	if j.initial != nil {
		return *j.initial
	}
	return fallback
}

func checkRegister(j job) (checker.Result, error) {
	return run(j, sequential.Register(j.initialOr(histories.Nil)), decodeRegister)
}

func decodeRegister(op *histories.Operation) (registerInput, registerOutput, error) {
	switch op.F {
	case "read", "get":
		return sequential.Read[histories.Value](), registerOutput{Value: op.Output}, nil
	case "cas":
		from, to, err := casPair(op)
		return sequential.CompareAndSet(from, to), registerOutput{Refused: refused(op)}, err
	}
	return sequential.Write(op.Input), registerOutput{}, nil
}

// refused reports whether an operation ended ok with the answer that it did nothing.
func refused(op *histories.Operation) bool { return op.Output == "false" }

// checkKeyValue treats a store without appends as registers, which hold values of any kind.
func checkKeyValue(j job) (checker.Result, error) {
	if slices.ContainsFunc(j.history.Operations, func(op histories.Operation) bool { return op.F == "append" }) {
		initial, err := text(j.initialOr(histories.Nil))
		if err != nil {
			return checker.Result{}, fmt.Errorf("--initial: %w", err)
		}
		model := sequential.KeyValue()
		model.Initial = initial
		return run(j, model, decodeText)
	}
	absent := absentValue(j.history.Operations)
	return run(j, storeOf(j.initialOr(absent)), func(op *histories.Operation) (storeInput, registerOutput, error) {
		if op.F == "delete" {
			return storeInput(sequential.Write(absent)), registerOutput{}, nil
		}
		input, output, err := decodeRegister(op)
		return storeInput(input), output, err
	})
}

// absentValue is what a get of a missing key returns: nil, unless the client only ever says "".
func absentValue(operations []histories.Operation) histories.Value {
	absent, empty := histories.Nil, histories.Quote("")
	for _, op := range operations {
		if op.F == "get" && op.Outcome == histories.OK && op.Output == histories.Nil {
			return histories.Nil
		} else if op.F == "get" && op.Output == empty {
			absent = empty
		}
	}
	return absent
}

// storeInput is an operation on a register, in the words of a key-value store.
type storeInput registerInput

func (in storeInput) String() string {
	words := registerInput(in).String()
	if value, ok := strings.CutPrefix(words, "write"); ok {
		return "put" + value
	} else if words == "read" {
		return "get"
	}
	return words
}

func storeOf(initial histories.Value) sequential.Model[histories.Value, storeInput, registerOutput] {
	r := sequential.Register(initial)
	return sequential.Model[histories.Value, storeInput, registerOutput]{
		Initial: initial,
		Apply: func(v histories.Value, in storeInput) (histories.Value, registerOutput) {
			return r.Apply(v, registerInput(in))
		},
		ReadOnly: func(in storeInput) bool { return r.ReadOnly(registerInput(in)) },
		Result:   func(in storeInput, out registerOutput) string { return r.Result(registerInput(in), out) },
		Access: func(in storeInput, out *registerOutput) (sequential.Access[histories.Value], bool) {
			return r.Access(registerInput(in), out)
		},
	}
}

func decodeText(op *histories.Operation) (sequential.KeyValueInput, string, error) {
	switch op.F {
	case "get":
		result, err := text(op.Output)
		if err != nil {
			err = &histories.Error{At: op.End(), Err: err}
		}
		return sequential.Get(), result, err
	case "delete":
		return sequential.Put(""), "", nil
	case "cas":
		return decodeSwap(op)
	}
	argument, err := text(op.Input)
	if op.F == "put" {
		return sequential.Put(argument), "", err
	}
	return sequential.Append(argument), "", err
}

func decodeSwap(op *histories.Operation) (input sequential.KeyValueInput, output string, err error) {
	first, second, err := casPair(op)
	from, fromErr := text(first)
	to, toErr := text(second)
	if refused(op) {
		output = sequential.Mismatch
	}
	return sequential.Swap(from, to), output, cmp.Or(err, fromErr, toErr)
}

func casPair(op *histories.Operation) (from, to histories.Value, err error) {
	from, to, ok := op.Input.Pair()
	if !ok {
		err = fmt.Errorf("cas needs the value [from to], but has %.80s", op.Input)
	}
	return from, to, err
}

func text(value histories.Value) (string, error) {
	text, ok := value.Text()
	if !ok && value != histories.Nil {
		return "", fmt.Errorf("with append, the kv model holds strings, and %.80s is not one", value)
	}
	return text, nil
}

func checkMutex(j job) (checker.Result, error) {
	model := sequential.Mutex()
	switch initial := j.initialOr("free"); initial {
	case "free":
	case "held":
		model.Initial = sequential.Held
	default:
		return checker.Result{}, fmt.Errorf("--initial: a mutex is free or held, not %s", initial)
	}
	return run(j, model, func(op *histories.Operation) (sequential.MutexInput, sequential.Refusal, error) {
		return op.F == "acquire", sequential.Refusal(refused(op)), nil
	})
}
