package checktest_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/cli"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// spy is a test that keeps its errors to itself.
type spy struct {
	testing.TB
	errors string
}

func (s *spy) Error(args ...any)                 { s.errors += fmt.Sprint(args...) }
func (s *spy) Errorf(format string, args ...any) { s.errors += fmt.Sprintf(format, args...) }

func TestOnlyOKPasses(t *testing.T) {
	for _, verdict := range []checker.Verdict{checker.OK, checker.Unknown, checker.Error, checker.Violation, ""} {
		s := &spy{TB: t}
		if checktest.Pass(s, checker.Result{Verdict: verdict}); (s.errors == "") != (verdict == checker.OK) {
			t.Errorf("%q gave the errors %q", verdict, s.errors)
		}
	}
}

func TestSpecFailsWithTheCounterexample(t *testing.T) {
	spec := twophase.Spec(twophase.Bounds{Managers: 3})
	checktest.Spec(t, spec)

	spec, _ = spec.With(model.Waive[twophase.State]("LearnCommit", "Commit was sent"))
	s := &spy{TB: t}
	result := checktest.Spec(s, spec)
	if !strings.Contains(s.errors, "LearnCommit(m1)") {
		t.Errorf("got the errors %q", s.errors)
	}
	checktest.Breaks(t, result, "no manager is committed while another is aborted")
	s = &spy{TB: t}
	if checktest.Breaks(s, result, "another rule"); s.errors == "" {
		t.Error("Breaks took one rule for another")
	}
}

func TestProtocolFailsForABugThatIsNotCaught(t *testing.T) {
	d := twophase.Definition
	checktest.Protocol(t, protocol.New(d, ""))
	d.Bugs = []model.Bug[twophase.State]{{ID: "harmless", Rule: "no manager is committed while another is aborted"}}
	s := &spy{TB: t}
	if checktest.Protocol(s, protocol.New(d, "")); s.errors == "" {
		t.Error("it passed")
	}
}

func TestDocsFailsForAStalePage(t *testing.T) {
	d, folder := twophase.Definition, t.TempDir()
	d.Bounds.Managers = 2
	program := cli.Program{Name: "handoff", Protocols: []protocol.Protocol{protocol.New(d, "spec")}}
	if status := program.Run(t.Context(), []string{"docs", "--out", folder}, io.Discard, t.Output()); status != 0 {
		t.Fatal("docs exits with", status)
	}
	checktest.Docs(t, protocol.New(d, "spec"), folder)
	s := &spy{TB: t}
	if checktest.Docs(s, protocol.New(d, "moved"), folder); !strings.Contains(s.errors, "twophase.md is stale") {
		t.Errorf("got the errors %q", s.errors)
	}
}
