package replay

import (
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/histories"
)

// separateKeys leaves each operation's key in its Key, and only the value proper in the rest.
func (o Options) separateKeys(history *histories.History, model Model) error {
	operations := history.Operations
	if slices.ContainsFunc(operations, hasKey) {
		if i := slices.IndexFunc(operations, lacksKey); i >= 0 && history.Version == 0 {
			return operations[i].At.Errorf("the operation has no key field, though others have one")
		}
		return nil
	}
	keyed, err := o.Keyed != nil && *o.Keyed, error(nil)
	if o.Keyed == nil && history.Version == 0 {
		keyed, err = inferKeyed(operations, model)
	}
	for i := 0; keyed && err == nil && i < len(operations); i++ {
		err = unwrap(&operations[i])
	}
	return err
}

func hasKey(op histories.Operation) bool { return op.Key != histories.Nil }

func lacksKey(op histories.Operation) bool { return op.Key == histories.Nil }

// inferKeyed reports whether values are [key value] pairs, as jepsen.independent writes them.
func inferKeyed(operations []histories.Operation, model Model) (bool, error) {
	couldBe := true
	for i := range operations {
		op := &operations[i]
		if provesKeyed(op, model) {
			return true, nil // so a damaged pair is an error, not a reason to read the rest differently
		}
		couldBe = couldBe && couldBeKeyed(op)
	}
	if !couldBe || model.name == multiRegister || !slices.ContainsFunc(operations, holdsPair) {
		return false, nil
	}
	return false, operations[0].At.Errorf("every value is a pair: pass --keyed if they are [key value], or --keyed=false if not")
}

// provesKeyed reports whether an invocation makes sense only with a key: one that takes no
// argument has [key nil], or a transaction comes second in a pair.
func provesKeyed(op *histories.Operation, model Model) bool {
	if !strings.HasPrefix(string(op.Input), "[") {
		return false
	}
	if model.name == multiRegister {
		_, second, _ := op.Input.Pair()
		return strings.HasPrefix(string(second), "[[") && holdsTransaction(second)
	}
	if !takesNothing(op) {
		return false
	}
	_, second, ok := op.Input.Pair()
	return ok && second == histories.Nil
}

func takesNothing(op *histories.Operation) bool {
	return slices.Contains([]string{"read", "get", "delete", "acquire", "release"}, op.F)
}

func couldBeKeyed(op *histories.Operation) bool {
	_, second, ok := op.Input.Pair()
	if !ok && takesNothing(op) && op.Input == histories.Nil {
		return op.Outcome != histories.OK || holdsPair(*op)
	}
	if ok && op.F == "cas" {
		_, _, ok = second.Pair()
	}
	return ok
}

func holdsPair(op histories.Operation) bool {
	_, _, input := op.Input.Pair()
	_, _, output := op.Output.Pair()
	return input || output
}

// unwrap splits the pairs of one operation. A read may learn its key only as it completes.
func unwrap(op *histories.Operation) error {
	const notPair = "values here are [key value], but this one is %.80s; if they have no keys, pass --keyed=false"
	key, input, invoked := op.Input.Pair()
	again, output, completed := op.Output.Pair()
	isRead := op.F == "read" || op.F == "get"
	switch {
	case !invoked && (op.Input != histories.Nil || !isRead):
		return op.At.Errorf(notPair, op.Input)
	case !completed && op.Outcome == histories.OK && (isRead || op.F == "txn"):
		return op.End().Errorf(notPair, op.Output)
	case invoked && completed && again != key:
		return op.End().Errorf("the operation completes on key %.40s, but was invoked on key %.40s on line %d", again, key, op.At.Line)
	case !invoked:
		key = again
	case !completed:
		output = op.Output
	}
	op.Key, op.Input, op.Output = key, input, output
	return nil
}
