package suite_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/suite"
)

// Each bad history is a shrunk run of the simulator under the patch of its name, and the good one
// beside it is the same schedule without the patch.
func TestRecordedHistories(t *testing.T) {
	folder, options := filepath.Join(root, "histories", "recorded"), replay.Options{Specs: suite.Specs()}
	files, _ := filepath.Glob(filepath.Join(folder, "bad", "*.jsonl.gz"))
	if len(files) == 0 {
		t.Fatal("there are no histories")
	}
	for _, bad := range files {
		name := strings.TrimSuffix(filepath.Base(bad), ".jsonl.gz")
		t.Run(name, func(t *testing.T) {
			patches, _ := filepath.Glob(filepath.Join("testdata", "bugs", "*", name+".patch"))
			if len(patches) != 1 {
				t.Fatalf("%d patches have this name", len(patches))
			}
			checktest.Breaks(t, replay.File(t.Context(), bad, options).Result, readPatch(t, patches[0]).sim)
			checktest.Pass(t, replay.File(t.Context(), filepath.Join(folder, "good", filepath.Base(bad)), options).Result)
		})
	}
}
