package checktest

import (
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/linearize"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// Linearizable fails the test unless the operations are shown to be linearizable.
func Linearizable[S comparable, I any, O comparable](t testing.TB, model sequential.Model[S, I, O], operations []linearize.Operation[I, O]) checker.Result {
	t.Helper()
	result := linearize.Check(t.Context(), model, operations, checker.Limits{})
	Pass(t, result)
	return result
}

// Replay fails the test unless a recorded file or folder is ok: its operations are linearizable,
// and its protocol steps conform to the specs. For other options, pass replay.File's result to Pass.
func Replay(t testing.TB, path string, specs ...conform.Spec) checker.Result {
	t.Helper()
	result := replay.File(t.Context(), path, replay.Options{Specs: specs}).Result
	Pass(t, result)
	return result
}
