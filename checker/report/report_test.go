package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
)

func ExampleText() {
	fmt.Print(report.Text(checker.Result{
		Subject: "lock", Verdict: checker.Violation, States: 1200, Depth: 2, Seconds: 0.004, Rule: "a waiter gets the lock",
		Trace: []checker.Step{
			{Action: "Init"},
			{Actor: "client", Action: "Ask(c1)", Changes: []checker.Change{{Field: "Waiting", From: "false", To: "true"}}},
			{Actor: "server", Action: "Refuse(c1)", Loop: true},
		},
	}))
	// Output:
	// lock: violation (1,200 states to depth 2, 4 ms)
	//   broken: a waiter gets the lock
	//
	//     0          Init
	//     1  client  Ask(c1)
	//                    Waiting: false → true
	//   --- from here on, the steps repeat for ever ---
	//     2  server  Refuse(c1)
}

func TestTextFromAHistoryStaysText(t *testing.T) {
	const text = "a\x1b[2J\r\a\u009b\u202e\U000E0001z"
	result := checker.Result{
		Subject: text, Reason: text, Rule: text, Model: text, Operations: 1, Replay: text, Notes: []string{text},
		State: []checker.Field{{Name: text, Value: text}},
		Trace: []checker.Step{{Actor: text, Action: text, At: text, Notes: []string{text}, Changes: []checker.Change{{Field: text, From: text, To: text}}}},
	}
	var line bytes.Buffer
	if err := report.JSON(&line, result); err != nil {
		t.Fatal(err)
	}
	for _, output := range []string{report.Text(result), report.Columns([][]string{{text, text}}), line.String()} {
		if strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("a control character got through: %q", output)
		}
	}
	var back checker.Result
	if err := json.Unmarshal(line.Bytes(), &back); err != nil || !cmp.Equal(result, back) {
		t.Errorf("the JSON does not read back: %v\n%s", err, cmp.Diff(result, back))
	}
}

func TestCommandQuotesForTheShell(t *testing.T) {
	got := report.Command("handoff", "--set", "a=1", "my file", "$(x)", "it's", "")
	if want := `handoff --set a=1 'my file' '$(x)' 'it'\''s' ''`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
