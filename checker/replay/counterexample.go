package replay

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strconv"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/histories"
)

// A counterexample is saved as a history whose steps all belong to one instance with this name.
// Its header has their number, so that a file which was cut short cannot pass.
const (
	counterexampleInstance = "(counterexample)"
	lengthParameter        = "counterexample-steps"
)

// Follower judges the steps of a saved counterexample, given the parameters that it was saved with.
type Follower func(ctx context.Context, parameters map[string]string, steps []checker.Step) checker.Result

// WriteCounterexample saves the trace of an exploration as a history. The parameters must tell a
// [Follower] what was explored.
func WriteCounterexample(out io.Writer, result checker.Result, parameters map[string]string) error {
	steps := result.Trace[min(1, len(result.Trace)):]
	header := histories.Header{Recorder: "handoff", Parameters: map[string]string{lengthParameter: strconv.Itoa(len(steps))}}
	maps.Copy(header.Parameters, parameters)
	recorder := histories.NewRecorder(out, header, histories.WithClock(histories.Clock{ID: "none", Now: func() int64 { return 0 }}))
	for _, step := range steps {
		args := []histories.Arg{histories.Text("actor", step.Actor)}
		if step.Choice > 0 {
			args = append(args, histories.Number("choice", uint64(step.Choice)))
		}
		if step.Loop {
			args = append(args, histories.Flag("loop", true))
		}
		// Close has the error.
		_ = recorder.Node("explorer", 1).Record(histories.Step{Spec: result.Subject, Instance: counterexampleInstance, Action: step.Action, Args: args})
	}
	return recorder.Close()
}

func savedStep(at histories.Position, recorded histories.Step) checker.Step {
	step := checker.Step{Action: recorded.Action, At: at.String()}
	for _, arg := range recorded.Args {
		switch arg.Name {
		case "actor":
			step.Actor = arg.Text
		case "choice":
			step.Choice = int(arg.Number)
		case "loop":
			step.Loop = arg.Number != 0
		}
	}
	return step
}

func isCounterexample(history *histories.History, saved []checker.Step) bool {
	return len(saved) > 0 || history.Parameters[lengthParameter] != ""
}

func (o Options) followCounterexample(ctx context.Context, history *histories.History, saved []checker.Step) Report {
	switch length := history.Parameters[lengthParameter]; {
	case o.Follow == nil:
		return whole(checker.Unknown, "this is a saved counterexample, and there is no spec to follow it in")
	case length != strconv.Itoa(len(saved)) || history.Steps != int64(len(saved)) || len(history.Operations) > 0:
		return whole(checker.Unknown, fmt.Sprintf("a saved counterexample must have its %s steps and nothing else; this has %d events",
			length, history.Steps+int64(len(history.Operations))))
	}
	result := o.Follow(ctx, history.Parameters, saved)
	return Report{Result: result, Conformance: result, Linearizability: o.checkOperations(ctx, history)}
}
