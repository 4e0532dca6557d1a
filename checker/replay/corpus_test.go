package replay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/replay"
)

func TestPublicHistories(t *testing.T) {
	corpus := os.Getenv("HANDOFF_CORPUS")
	if corpus == "" {
		t.Skip("set HANDOFF_CORPUS to a folder of public histories with a verdicts.tsv")
	}
	table, err := os.ReadFile(filepath.Join(corpus, "verdicts.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	if len(rows) == 0 {
		t.Fatal("verdicts.tsv lists no file")
	}
	for _, row := range rows {
		columns := strings.Split(row, "\t")
		path, model, keyed, initial, want := columns[0], columns[1], columns[2] == "yes", columns[3], checker.Verdict(columns[4])
		t.Run(path, func(t *testing.T) {
			got := replay.File(t.Context(), filepath.Join(corpus, path), replay.Options{Initial: strings.TrimPrefix(initial, "-")})
			if got.Verdict != want {
				t.Fatalf("got %s, want %s: %s", got.Verdict, want, got.Reason)
			}
			if want != checker.Unknown && (got.Model != model || !keyed && got.Keys != 1) {
				t.Errorf("read as %s with %d keys, want %s, keyed: %t", got.Model, got.Keys, model, keyed)
			}
			if want == checker.Violation && len(got.Trace) == 0 {
				t.Error("the violation has no trace")
			}
			t.Logf("%d operations in the trace\n%s", len(got.Trace), got.Reason)
		})
	}
}
