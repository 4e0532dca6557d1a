package replay

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

const multiRegister = "multi-register"

var transactionStart = regexp.MustCompile(`^(?:\[\S+ )?\[\[[:"](?:r|w|read|write|append)"? `)

// holdsTransaction reports whether a value is like [[:read :x nil] ...], with or without a key.
func holdsTransaction(value histories.Value) bool {
	return strings.Contains(string(value), "[[") && transactionStart.MatchString(string(value))
}

func checkMultiRegister(j job) (checker.Result, error) {
	given, ok := j.initialOr("{}").Map()
	if !ok {
		return checker.Result{}, fmt.Errorf("--initial: a multi-register starts from a map, such as {:x 0 :y 0}, not %s", *j.initial)
	}
	initial := map[string]string{}
	for name, value := range given {
		initial[registerName(name)] = string(value)
	}
	separateRegisters(j.history.Operations)
	result, err := run(j, sequential.MultiRegister(initial), decodeTransaction)
	if result.Verdict == checker.Violation && j.initial == nil {
		result.Notes = append(result.Notes, "every register was taken to start as nil; if they did not, pass their values, as in --initial '{:x 0 :y 0}'")
	}
	return result, err
}

// registerName is the same for a keyword and for the string that JSON makes of it.
func registerName(name histories.Value) string {
	if text, ok := name.Text(); ok {
		return ":" + text
	}
	return name.String()
}

func decodeTransaction(op *histories.Operation) (sequential.Transaction, sequential.Reads, error) {
	asked, _, err := parseTransaction(op.Input)
	if err != nil || op.Outcome != histories.OK {
		return asked, sequential.Reads{}, err
	}
	done, reads, err := parseTransaction(op.Output)
	if err == nil && !slices.Equal(asked, done) {
		err = fmt.Errorf("the transaction is not the one invoked on line %d", op.At.Line)
	}
	if err != nil {
		return nil, sequential.Reads{}, &histories.Error{At: op.End(), Err: err}
	}
	return asked, sequential.ReadsOf(reads...), nil
}

func parseTransaction(value histories.Value) (t sequential.Transaction, reads []string, err error) {
	items, ok := value.Items()
	if !ok {
		return nil, nil, fmt.Errorf("a transaction is a vector of reads and writes, not %.80s", value)
	}
	for _, item := range items {
		fields, _ := item.Items()
		if len(fields) != 3 {
			return nil, nil, fmt.Errorf("a part of a transaction is [function register value], not %.80s", item)
		}
		part := sequential.Part{Register: registerName(fields[1])}
		switch function, _ := fields[0].Text(); function {
		case "r", "read":
			reads = append(reads, string(fields[2]))
		case "w", "write":
			part.Write, part.Value = true, string(fields[2])
		case "append":
			return nil, nil, errors.New(noSuchCheck("list-append"))
		default:
			return nil, nil, fmt.Errorf("unknown operation %.40s in a transaction: the multi-register model has read and write", fields[0])
		}
		t = append(t, part)
	}
	return t, reads, nil
}

// separateRegisters gives different keys to transactions that no chain of shared registers links.
func separateRegisters(operations []histories.Operation) {
	linked := links{}
	first := make([]string, len(operations))
	for i, op := range operations {
		t, _, _ := parseTransaction(op.Input) // decoding reports the error
		for _, part := range t {
			name := strings.TrimPrefix(string(op.Key)+" "+part.Register, " ")
			first[i] = cmp.Or(first[i], name)
			linked.join(first[i], name)
		}
	}
	for i := range operations {
		name := linked.root(first[i])
		if linked[name] != "" {
			name += " and those linked to it"
		}
		operations[i].Key = histories.Value(name)
	}
}

// links is a union-find forest. A name that is linked to no other has no entry.
type links map[string]string

func (l links) root(name string) string {
	for parent := l[name]; parent != "" && parent != name; parent = l[name] {
		l[name] = l[parent]
		name = parent
	}
	return name
}

func (l links) join(a, b string) {
	if a, b = l.root(a), l.root(b); a != b {
		l[a], l[b] = min(a, b), min(a, b)
	}
}
