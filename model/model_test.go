package model_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/model"
)

// TestMain gives rapid a fixed seed, which a flag on the command line overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

type (
	box[F any] struct{ Inner [2]struct{ Field F } }
	state      struct{ N uint8 }
)

func compile[S any](spec model.Spec[S]) error {
	_, err := spec.Compile()
	return err
}

func TestStatesThatCannotBeFingerprintedAreRefused(t *testing.T) {
	for kind, err := range map[string]error{
		"*int":        compile(model.Spec[box[*int]]{}),
		"error":       compile(model.Spec[box[error]]{}),
		"float64":     compile(model.Spec[box[float64]]{}),
		"string":      compile(model.Spec[box[string]]{}),
		"[]uint8":     compile(model.Spec[box[[]byte]]{}),
		"map[int]int": compile(model.Spec[box[map[int]int]]{}),
		"func()":      compile(model.Spec[box[func()]]{}),
		"uintptr":     compile(model.Spec[box[uintptr]]{}),
	} {
		wantError(t, err, ".Inner[0].Field is of type "+kind)
	}
	if err := compile(model.Spec[box[int8]]{}); err != nil {
		t.Error(err)
	}
}

func TestMalformedSpecsAreRefused(t *testing.T) {
	step := model.Do("Step", func(*state, *model.Step) {})
	after := func(action string) []model.Rule[state] {
		return model.Rules(model.After("rule", action, func(*state, int) bool { return true }))
	}
	for text, spec := range map[string]model.Spec[state]{
		"two actions are named Step":  {Actions: model.Actions(step, step)},
		"must be made by":             {Actions: make([]model.Action[state], 1)},
		"which is not an action":      {Actions: model.Actions(step), Rules: after("Stop")},
		"must take a struct {}":       {Actions: model.Actions(step), Rules: after("Step")},
		"must have one model.Network": {Actions: model.Actions(model.Receive("Hear", func(*state, *model.Step, uint8) {}))},
	} {
		wantError(t, compile(spec), text)
	}
}

func TestNothingWraps(t *testing.T) {
	var full model.Queue[uint8, [1]uint8]
	full.Push(1)
	var net model.Network[uint8, [1]uint8]
	net.Send(new(model.Step), 1)
	for name, overflow := range map[string]func(){
		"Inc":   func() { model.Inc(new(uint8(255))) },
		"Dec":   func() { model.Dec(new(uint32)) },
		"Plus":  func() { model.Plus[uint16](40_000, 40_000) },
		"Range": func() { model.Range[uint8](257) },
		"Add":   func() { new(model.Set[uint8]).Add(32) },
		"Push":  func() { full.Push(2) },
		"Pop":   func() { new(model.Queue[uint8, [1]uint8]).Pop() },
		"Send":  func() { net.Send(new(model.Step), 2) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, ok := recover().(model.Overflow); !ok {
					t.Error("there was no Overflow")
				}
			}()
			overflow()
		})
	}
}

// Equal contents must give equal values, however they came about.
func TestContainersAreCanonical(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var queue, freshQueue model.Queue[uint8, [32]uint8]
		var set model.Set[uint8]
		var items, members []uint8
		for _, item := range rapid.SliceOfN(rapid.Uint8Max(31), 0, 32).Draw(t, "items") {
			queue.Push(item)
			set.Add(item)
			items, members = append(items, item), append(members, item)
			if rapid.Bool().Draw(t, "remove") {
				front := queue.Pop()
				if set.Remove(front); front != items[0] {
					t.Fatalf("popped %d from %v", front, items)
				}
				items, members = items[1:], slices.DeleteFunc(members, func(m uint8) bool { return m == front })
			}
		}
		for _, item := range items {
			freshQueue.Push(item)
		}
		members = slices.Compact(slices.Sorted(slices.Values(members)))
		if diff := cmp.Diff(members, slices.Collect(set.All()), cmpopts.EquateEmpty()); diff != "" || set.Len() != len(members) || queue != freshQueue {
			t.Fatalf("queue %v, want %v; set (-want +got):\n%s", queue, freshQueue, diff)
		}
	})
}

type bounds struct {
	Nodes         int `range:"1..3" help:"nodes"`
	EarlyTimeouts int `range:"0..9"`
}

func TestDefinition(t *testing.T) {
	d := model.Definition[state, bounds]{
		Bounds: bounds{Nodes: 2},
		Spec: func(bounds) model.Spec[state] {
			return model.Spec[state]{Actions: model.By("role", model.Do("Step", func(*state, *model.Step) {}).Fair())}
		},
		Bugs: []model.Bug[state]{
			{ID: "A-1", Set: map[string]int{"nodes": 1, "early-timeouts": 1}, Edits: model.Edits(model.Replace(model.Do("Step", func(*state, *model.Step) {})))},
			{ID: "A-2", Edits: model.Edits(model.Remove[state]("Stop"))},
		},
	}
	if got, err := d.BoundsFor(map[string]int{"nodes": 3}, "a-1"); err != nil || got != (bounds{3, 1}) {
		t.Errorf("got %+v, %v; want the bug's bounds under the user's", got, err)
	}
	if spec, err := d.Build(nil, "A-1"); err != nil || spec.Actions[0].Role != "role" || spec.Actions[0].Fairness != model.Weak {
		t.Errorf("a replacement must keep role and fairness: %v", err)
	}
	build := func(set map[string]int, bug string) error {
		_, err := d.Build(set, bug)
		return err
	}
	wantError(t, build(map[string]int{"nodes": 4}, ""), "nodes must be from 1 to 3, not 4")
	wantError(t, build(map[string]int{"node": 1}, ""), "the bounds are nodes, early-timeouts")
	wantError(t, build(nil, "A-3"), "A-1, A-2")
	wantError(t, build(nil, "A-2"), "no action Stop")
}
