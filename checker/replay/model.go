package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/linearize"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// Model is a sequential model together with the way to read its operations from a history.
type Model struct {
	name      string
	functions []string
	suits     func(*histories.Operation) bool // if set, it decides instead of functions
	check     func(job) (checker.Result, error)
}

// Decoder turns a recorded operation into a model's input and output. Keys are already taken
// care of. The output is ignored unless the outcome is OK. An error is reported with its line.
type Decoder[I any, O comparable] func(*histories.Operation) (I, O, error)

// NewModel makes a model available under its name, for histories of the given functions.
func NewModel[S comparable, I any, O comparable](model sequential.Model[S, I, O], decode Decoder[I, O], functions ...string) Model {
	return Model{name: model.Name, functions: functions, check: func(j job) (checker.Result, error) {
		if j.initial != nil {
			return checker.Result{}, fmt.Errorf("the %s model takes no --initial", model.Name)
		}
		return run(j, model, decode)
	}}
}

func (m Model) takes(op *histories.Operation) bool {
	if m.suits != nil {
		return m.suits(op)
	}
	return slices.Contains(m.functions, op.F)
}

// job is a history whose operations are ready for a model.
type job struct {
	ctx     context.Context
	history *histories.History
	initial *histories.Value
	limits  checker.Limits
}

var outcomes = [...]linearize.Outcome{histories.OK: linearize.Completed, histories.Info: linearize.InDoubt, histories.Fail: linearize.Failed}

func run[S comparable, I any, O comparable](j job, model sequential.Model[S, I, O], decode Decoder[I, O]) (checker.Result, error) {
	mixed := keysOnSeveralClocks(j.history)
	operations, err := convert(j.history.Operations, decode, mixed)
	if err != nil {
		return checker.Result{}, err
	}
	j.history.Operations = nil // the search can use the memory
	report := linearize.Check(j.ctx, model, operations, j.limits)
	if len(mixed) > 0 && report.Verdict != checker.Violation {
		report.Verdict, report.Timeline = checker.Unknown, nil
		report.Reason = fmt.Sprintf("key %.80s was timed by several clocks, which cannot be compared; record its clients on one host, without a reboot", mixed[0])
	}
	return report, nil
}

func convert[I any, O comparable](recorded []histories.Operation, decode Decoder[I, O], skipped []histories.Value) ([]linearize.Operation[I, O], error) {
	operations := make([]linearize.Operation[I, O], 0, len(recorded))
	clients := map[histories.Value]string{}
	for i := range recorded {
		op := &recorded[i]
		input, output, err := decode(op)
		if _, placed := errors.AsType[*histories.Error](err); placed {
			return nil, err
		} else if err != nil {
			return nil, &histories.Error{At: op.At, Err: err}
		}
		if _, skip := slices.BinarySearch(skipped, op.Key); skip {
			continue
		}
		if clients[op.Process] == "" {
			clients[op.Process] = "process " + op.Process.String()
		}
		operations = append(operations, linearize.Operation[I, O]{
			Client: clients[op.Process], Key: string(op.Key), Input: input, Output: output, Outcome: outcomes[op.Outcome],
			Call: op.Call, Return: op.Return, Revision: op.Revision, At: op.At, EndLine: op.EndLine,
		})
	}
	return operations, nil
}

// keysOnSeveralClocks returns, in order, the keys whose operations have no common timeline.
func keysOnSeveralClocks(history *histories.History) []histories.Value {
	if history.Clocks == nil {
		return nil
	}
	var mixed []histories.Value
	clocks := map[histories.Value]string{}
	for _, op := range history.Operations {
		if op.Outcome == histories.Fail {
			continue
		}
		clock := history.Clocks[op.At.File]
		if previous, seen := clocks[op.Key]; seen && previous != clock {
			mixed = append(mixed, op.Key)
		}
		clocks[op.Key] = clock
	}
	slices.Sort(mixed)
	return slices.Compact(mixed)
}
