package replay_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

func Example() {
	history := `{:process 0, :type :invoke, :f :write, :value 1}
{:process 0, :type :ok, :f :write, :value 1}
{:process 1, :type :invoke, :f :read, :value nil}
{:process 1, :type :ok, :f :read, :value nil}`
	report := replay.Stream(context.Background(), "run.edn", strings.NewReader(history), replay.Options{})
	fmt.Println(report.Verdict)
	fmt.Println(report.Reason)
	// Output:
	// violation
	// read by process 1 at run.edn:3 returned nil, but it could only have returned 1.
	// nil was the initial state, and was replaced by write 1 on line 1 before this one began.
}

// tickets hands out the numbers from 1 up.
var tickets = replay.NewModel(
	sequential.Model[int64, string, int64]{
		Name:  "tickets",
		Apply: func(last int64, _ string) (int64, int64) { return last + 1, last + 1 },
	},
	func(op *histories.Operation) (string, int64, error) {
		number, ok := op.Output.Int()
		if !ok && op.Outcome == histories.OK {
			return "", 0, fmt.Errorf("%s is no ticket", op.Output)
		}
		return op.F, number, nil
	},
	"take",
)

func ExampleNewModel() {
	var file strings.Builder
	recorder := histories.NewRecorder(&file, histories.Header{Recorder: "example", Model: "tickets"})
	recorder.Invoke("take", "", nil).OK(1)
	recorder.Invoke("take", "", nil).OK(1)

	options := replay.Options{Models: []replay.Model{tickets}}
	fmt.Println(replay.Stream(context.Background(), "run.jsonl", strings.NewReader(file.String()), options).Reason)
	// Output: take by process 0 at run.jsonl:4 returned 1, but it could only have returned 2.
}
