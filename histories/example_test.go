package histories_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/handoff-protocols/handoff/histories"
)

// Two lines around each call record a client.
func ExampleRecorder() {
	store := map[string]string{}
	now := int64(0)
	clock := histories.Clock{ID: "example", Now: func() int64 { now += 10; return now }}
	recorder := histories.NewRecorder(os.Stdout, histories.Header{Recorder: "example"}, histories.WithClock(clock))

	call := recorder.Invoke("put", "colour", "red")
	store["colour"] = "red"
	call.OK(nil)

	call = recorder.Invoke("get", "colour", nil)
	call.OK(store["colour"])

	if err := recorder.Close(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// {"handoff":1,"recorder":"example","clock":"example"}
	// {"type":"invoke","process":0,"f":"put","key":"colour","value":"red","time":20}
	// {"type":"ok","process":0,"f":"put","key":"colour","time":30}
	// {"type":"invoke","process":0,"f":"get","key":"colour","time":40}
	// {"type":"ok","process":0,"f":"get","key":"colour","value":"red","time":50}
}

func ExampleReadStream() {
	text := `{:process 3, :type :invoke, :f :read}
	         {:process 3, :type :ok, :f :read, :value [1 "two"]}`
	history, err := histories.ReadStream(context.Background(), "run.edn", strings.NewReader(text), histories.ReadOptions{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, op := range history.Operations {
		fmt.Println(op.At, op.F, op.Output)
	}
	// Output: run.edn:1 read [1 "two"]
}
