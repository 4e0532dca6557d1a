package suite_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/suite"
)

func TestRegistration(t *testing.T) {
	testProtocol(t, "registration", pins{
		spec:  663_010,
		cores: 273_461,
		longSpec: []wider{
			{"faults=2", 10_267_016},
			{"slots=2,tasks=2,removals=0,losses=0", 5_334_905},
		},
		longCores: []wider{
			{"tasks=2,total=4", 3_363_854},
			{"nodes=2,total=2", 182_544},
		},
	})
}

// Each case changes one kind of answer in a seeded run to a wrong one.
func TestWrongAnswersAboutTasksAreNotLinearizable(t *testing.T) {
	p, err := protocol.Find("registration", suite.Documented())
	if err != nil {
		t.Fatal(err)
	}
	var history bytes.Buffer
	if err := p.Record(&history, 0, 3000); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		right, wrong string
		want         checker.Verdict
	}{
		{`"running"`, `"running"`, checker.OK},
		{`"running"`, `"gone"`, checker.Violation},
		{`"launching"`, `"absent"`, checker.Violation},
		{`"ended"`, `"ok"`, checker.Violation},
		{`"finished with`, `"cancelled with`, checker.Violation},
	} {
		t.Run(c.right+" as "+c.wrong, func(t *testing.T) {
			changed := bytes.ReplaceAll(history.Bytes(), []byte(`"value":`+c.right), []byte(`"value":`+c.wrong))
			file := write(t, filepath.Join(t.TempDir(), "run.jsonl"), changed)
			judged := replay.File(t.Context(), file, replay.Options{Specs: suite.Specs(), Models: suite.Models()})
			if got := judged.Linearizability; got.Verdict != c.want {
				t.Errorf("the verdict is %v (%s), want %v", got.Verdict, got.Reason, c.want)
			}
		})
	}
}
