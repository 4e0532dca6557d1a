package suite_test

import (
	"path/filepath"
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/suite"
)

// recorded gives the rule that each bad history breaks. It is a shrunk run of the simulator under the
// patch of its name, and the good one beside it is the same schedule without the patch.
var recorded = map[string]string{
	"CASSANDRA-13196":           "the store holds the target version",
	"MB-17766":                  "the reader has queued all that it took",
	"MESOS-1696":                "the task is shown as the protocol left it",
	"doubt-reported-as-failure": "linearizability",
	"lease-never-ends":          "the source still serves",
	"move-without-sessions":     "the session is unknown, or the call is below the watermark",
	"read-without-a-quorum":     "linearizability",
}

func TestRecordedHistories(t *testing.T) {
	folder, options := filepath.Join(root, "histories", "recorded"), replay.Options{Specs: suite.Specs()}
	if files, _ := filepath.Glob(filepath.Join(folder, "*", "*")); len(files) != 2*len(recorded) {
		t.Errorf("there are %d histories for %d pairs", len(files), len(recorded))
	}
	for name, rule := range recorded {
		t.Run(name, func(t *testing.T) {
			checktest.Breaks(t, replay.File(t.Context(), filepath.Join(folder, "bad", name+".jsonl.gz"), options).Result, rule)
			checktest.Pass(t, replay.File(t.Context(), filepath.Join(folder, "good", name+".jsonl.gz"), options).Result)
		})
	}
}
