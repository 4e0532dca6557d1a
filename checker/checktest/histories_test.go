package checktest_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/linearize"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
	"github.com/handoff-protocols/handoff/model/twophase"
)

func TestLinearizableFailsWithTheExplanation(t *testing.T) {
	operations := []linearize.Operation[sequential.KeyValueInput, string]{
		{Input: sequential.Put("a"), Call: 0, Return: 1},
		{Input: sequential.Get(), Output: "", Call: 1, Return: 3},
	}
	checktest.Linearizable(t, sequential.KeyValue(), operations)

	operations[1].Call = 2
	s := &spy{TB: t}
	if checktest.Linearizable(s, sequential.KeyValue(), operations); !strings.Contains(s.errors, `it could only have returned "a"`) {
		t.Errorf("got the errors %q", s.errors)
	}
}

func TestReplayNeedsTheSpec(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	recorder, err := histories.Create(path, histories.Header{})
	if err != nil {
		t.Fatal(err)
	}
	recorder.Invoke("put", "k", 1).OK(nil)
	prepare := histories.Step{Spec: "twophase", Instance: "i", Action: "Prepare", Args: []histories.Arg{histories.Text("manager", "m0")}}
	if err := errors.Join(recorder.Node("n", 1).Record(prepare), recorder.Close()); err != nil {
		t.Fatal(err)
	}
	checktest.Replay(t, path, conform.To(twophase.Spec(twophase.Bounds{Managers: 2})))

	s := &spy{TB: t}
	if checktest.Replay(s, path); !strings.Contains(s.errors, "twophase") {
		t.Errorf("got the errors %q", s.errors)
	}
}
