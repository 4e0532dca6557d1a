package suite_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/suite"
	"github.com/handoff-protocols/handoff/histories"
)

func TestBootstrap(t *testing.T) {
	testProtocol(t, "bootstrap", pins{
		spec:  760_632,
		cores: 416_297,
		longSpec: []wider{
			{"changes=2,peers=3", 16_830_790},
			{"masters=2,faults=2,peers=1,pulls=1,losses=0", 3_067_594},
		},
		longCores: []wider{
			{"total=5,faults=3", 5_858_869},
			{"members=0,joiners=2,total=3,pulls=1", 473_162},
			{"members=2,total=3,pulls=3", 127_134},
		},
	})
}

// Each history creates a table at version 3, and then has one more operation.
func TestSchemaHistoriesAreJudged(t *testing.T) {
	for name, c := range map[string]struct {
		f                string
		argument, answer any
		want             checker.Verdict
	}{
		"found":                {"describe-table", nil, []any{4, "x"}, checker.OK},
		"falsely absent":       {"describe-table", nil, []any{4, nil}, checker.Violation},
		"another definition":   {"describe-table", nil, []any{4, "y"}, checker.Violation},
		"from before it":       {"describe-table", nil, []any{2, "x"}, checker.Violation},
		"refused create":       {"create-table", "y", []any{3, false}, checker.OK},
		"created twice":        {"create-table", "y", []any{4, true}, checker.Violation},
		"dropped":              {"drop-table", nil, []any{4, true}, checker.OK},
		"refused drop":         {"drop-table", nil, []any{3, false}, checker.Violation},
		"version used twice":   {"drop-table", nil, []any{3, true}, checker.Violation},
		"answer of wrong kind": {"drop-table", nil, []any{4, "x"}, checker.Error},
		"no version":           {"describe-table", nil, "x", checker.Error},
		"no definition":        {"create-table", nil, []any{3, false}, checker.Error},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.Create(filepath.Join(t.TempDir(), "history.jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			recorder := histories.NewRecorder(file, histories.Header{Recorder: "test", Model: "schema"})
			recorder.Invoke("create-table", "t", "x").OK([]any{3, true})
			recorder.Invoke(c.f, "t", c.argument).OK(c.answer)
			if err := recorder.Close(); err != nil {
				t.Fatal(err)
			}
			got := replay.File(t.Context(), file.Name(), replay.Options{Models: suite.Models()})
			if got.Verdict != c.want {
				t.Errorf("the verdict is %v, want %v\n%s", got.Verdict, c.want, got.Reason)
			}
		})
	}
}
