package replay_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// record returns the lines of a run with the steps, and then a get of each result.
func record(t *testing.T, spec, actions string, results ...any) []string {
	var file strings.Builder
	r := histories.NewRecorder(&file, histories.Header{})
	for action := range strings.FieldsSeq(actions) {
		step := histories.Step{Spec: spec, Instance: "i", Action: action, Args: []histories.Arg{histories.Text("manager", "m0")}}
		if err := r.Node("n", 1).Record(step); err != nil {
			t.Fatal(err)
		}
	}
	for _, result := range results {
		r.Invoke("get", "k", nil).OK(result)
	}
	return slices.Collect(strings.Lines(file.String()))
}

func TestBothHalvesCount(t *testing.T) {
	const ok, violation, unknown = checker.OK, checker.Violation, checker.Unknown
	options := replay.Options{Specs: []conform.Spec{conform.To(twophase.Spec(twophase.Bounds{Managers: 2}))}}
	for name, c := range map[string]struct {
		lines []string
		want  [3]checker.Verdict // the whole, the steps and the operations
	}{
		"both good":             {record(t, "twophase", "Prepare Hear", nil), [...]checker.Verdict{ok, ok, ok}},
		"only steps":            {record(t, "twophase", "Prepare Hear"), [...]checker.Verdict{ok, ok, unknown}},
		"only operations":       {record(t, "twophase", "", nil), [...]checker.Verdict{ok, unknown, ok}},
		"a bad step":            {record(t, "twophase", "Hear", nil), [...]checker.Verdict{violation, violation, ok}},
		"a bad read":            {record(t, "twophase", "Prepare", 1), [...]checker.Verdict{violation, ok, violation}},
		"a missing step":        {slices.Delete(record(t, "twophase", "Prepare Hear", nil), 1, 2), [...]checker.Verdict{unknown, unknown, unknown}},
		"a gap after a refusal": {slices.Delete(record(t, "twophase", "Hear Prepare Hear"), 2, 3), [...]checker.Verdict{unknown, unknown, unknown}},
		"a torn last line":      {append(record(t, "twophase", "Prepare"), `{"node":"n","inc`), [...]checker.Verdict{ok, ok, unknown}},
	} {
		r := replay.Stream(t.Context(), "f", strings.NewReader(strings.Join(c.lines, "")), options)
		if got := [...]checker.Verdict{r.Verdict, r.Conformance.Verdict, r.Linearizability.Verdict}; got != c.want {
			t.Errorf("%s: got %s, want %s: %s", name, got, c.want, r.Reason)
		}
		if r.Verdict == violation && (r.Rule == "" || len(r.Trace) == 0) {
			t.Errorf("%s: no rule or no trace: %+v", name, r.Result)
		}
	}
}

func TestReplicasThatDifferAreAViolation(t *testing.T) {
	var file strings.Builder
	r := histories.NewRecorder(&file, histories.Header{})
	for _, action := range []string{"Prepare", "Hear"} {
		if err := r.Node(action, 1).Apply("g", 1, histories.Step{Spec: "twophase", Instance: "i", Action: action}); err != nil {
			t.Fatal(err)
		}
	}
	if got := replay.Stream(t.Context(), "f", strings.NewReader(file.String()), replay.Options{}); got.Rule != replay.ReplicasAgree || got.Trace[0].At != "f:3" {
		t.Errorf("got %+v", got.Result)
	}
}

func TestAStepWithoutASpecIsNeverOK(t *testing.T) {
	got := replay.Stream(t.Context(), "f", strings.NewReader(strings.Join(record(t, "elsewhere", "Prepare", nil), "")), replay.Options{})
	if got.Verdict == checker.OK || !strings.Contains(got.Reason, "elsewhere") {
		t.Errorf("got %s: %s", got.Verdict, got.Reason)
	}
}

func TestStepsOrderedBySeveralHostsClocksProveNoViolation(t *testing.T) {
	options := replay.Options{Specs: []conform.Spec{conform.To(twophase.Spec(twophase.Bounds{Managers: 2}))}}
	for hosts, want := range map[[2]string]checker.Verdict{{"", ""}: checker.Violation, {"a", "a"}: checker.Violation, {"a", "b"}: checker.Unknown} {
		folder := t.TempDir()
		for i, action := range []string{"Hear", "Prepare"} {
			r, err := histories.Join(folder, action, histories.Header{TimeOfDay: hosts[i]})
			if err == nil {
				step := histories.Step{Spec: "twophase", Action: action, Instance: "i", Args: []histories.Arg{histories.Text("manager", "m0")}}
				err = errors.Join(r.Node(action, 1).Record(step), r.Close())
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := replay.File(t.Context(), folder, options); got.Verdict != want || len(got.Trace) == 0 {
			t.Errorf("from the hosts %q, got %s: %s", hosts, got.Verdict, got.Reason)
		}
	}
}
