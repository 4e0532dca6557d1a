package linearize

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/model/sequential"
)

type (
	input      = sequential.RegisterInput[int]
	output     = sequential.RegisterOutput[int]
	registerOp = Operation[input, output]
)

// TestMain gives each property many cases and a fixed seed, unless flags say otherwise.
func TestMain(m *testing.M) {
	checks := "5000"
	if os.Getenv("HANDOFF_LONG") == "1" {
		checks = "50000"
	}
	for name, value := range map[string]string{"rapid.checks": checks, "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// plainly is plain Porcupine's verdict on one key.
func plainly[S comparable, I any, O comparable](model sequential.Model[S, I, O], ops []Operation[I, O]) bool {
	var history []porcupine.Operation
	for _, op := range ops {
		if op.Outcome == InDoubt {
			op.Return = math.MaxInt64
		}
		if op.Outcome != Failed {
			history = append(history, porcupine.Operation{Input: op, Call: op.Call, Return: op.Return})
		}
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return model.Initial },
		Step: func(state, in, _ any) (bool, any) {
			op := in.(Operation[I, O])
			next, out := model.Apply(state.(S), op.Input)
			return op.Outcome == InDoubt || out == op.Output, next
		},
	}, history)
}

// drawHistory runs a model for real, with many tied times, and then spoils up to two results.
func drawHistory[S comparable, I any, O comparable](t *rapid.T, model sequential.Model[S, I, O], drawInput func(state S) I) []Operation[I, O] {
	ops := make([]Operation[I, O], 1+uniform(t, 24))
	overlap, doubtful := int64(1+uniform(t, 5)), uniform(t, 3)
	state, states, now, revision := model.Initial, []S{model.Initial}, int64(-5), uint64(0)
	for i := range ops {
		now += int64(uniform(t, 3))
		op := Operation[I, O]{Input: drawInput(state), Call: now - int64(uniform(t, int(overlap))), Return: now + int64(uniform(t, int(overlap)))}
		if uniform(t, 10) < doubtful {
			op.Outcome, op.Call = InDoubt, op.Call-int64(uniform(t, 12))
		}
		if before := state; op.Outcome == Completed || uniform(t, 3) > 0 {
			if state, op.Output = model.Apply(state, op.Input); state != before {
				revision++
			}
		}
		op.Revision = revision
		ops[i], states = op, append(states, state)
	}
	for range uniform(t, 3) {
		op, other := &ops[uniform(t, len(ops))], states[uniform(t, len(states))]
		if uniform(t, 3) == 0 {
			op.Input = drawInput(other)
		}
		_, op.Output = model.Apply(other, op.Input)
	}
	return ops
}

// uniform draws without rapid's taste for small numbers, which would make most histories trivial.
func uniform(t *rapid.T, n int) int {
	return int(rapid.Uint64().Draw(t, "") * 0x9e3779b97f4a7c15 >> 33 % uint64(n))
}

// drawRegister draws reads, writes and compare-and-sets, of unique values or of a few.
func drawRegister(t *rapid.T, unique bool) []registerOp {
	last, values, functions := 0, 2+uniform(t, 3), 4+uniform(t, 3)
	ops := drawHistory(t, sequential.Register(0), func(state int) input {
		if last++; !unique {
			last = uniform(t, values)
		}
		switch uniform(t, functions) {
		case 0, 1:
			return sequential.Read[int]()
		case 2, 3:
			return sequential.Write(last)
		case 4:
			return sequential.CompareAndSet(state, last)
		}
		return sequential.CompareAndSet(uniform(t, last+2), last)
	})
	for i := range ops {
		if ops[i].Output.Refused && ops[i].Outcome == Completed {
			ops[i].Outcome = Failed
		}
	}
	return ops
}

func withoutRevisions[I any, O comparable](ops []Operation[I, O]) []Operation[I, O] {
	ops = slices.Clone(ops)
	for i := range ops {
		ops[i].Revision = 0
	}
	return ops
}

// tally fails a property whose cases did not cover every outcome often.
type tally map[string]int

func (c tally) need(t *testing.T, outcomes ...string) {
	t.Helper()
	t.Log(c)
	least := 100
	if testing.Short() { // rapid then draws a fifth of the cases
		least /= 5
	}
	for _, outcome := range outcomes {
		if c[outcome] < least && !t.Failed() {
			t.Errorf("only %d cases were %s", c[outcome], outcome)
		}
	}
}
