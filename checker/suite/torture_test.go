//go:build unix

package suite_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/report"
)

// The patches in testdata/bugs/torture break code that only real processes run.
func TestTortureCatchesPatches(t *testing.T) {
	longTier(t)
	files, _ := filepath.Glob("testdata/bugs/torture/*.patch")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			patch := readPatch(t, file)
			result := tortureUntil(t, string(buildPatched(t, patch)), patch.rule)
			t.Log("\n" + report.Text(result))
			checktest.Breaks(t, result, patch.rule)
		})
	}
}

// Only the long tier runs them, and a patch that still applies may name what is gone.
func TestTorturePatchesCompile(t *testing.T) {
	files, _ := filepath.Glob("testdata/bugs/torture/*.patch")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { readPatch(t, file).runGo(t, "build", "./impl/server") })
	}
}

// tortureUntil makes up to three runs to break a rule, since their timing is the machine's.
func tortureUntil(t *testing.T, program, rule string) (result checker.Result) {
	for _, seed := range []string{"1", "2", "3"} {
		output, _ := exec.CommandContext(t.Context(), program, "cluster", "torture", "--json", "--duration=30s", "--seed", seed, "--dir", t.TempDir()).Output()
		result = checker.Result{}
		if err := json.Unmarshal(output, &result); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if result.Rule == rule {
			break
		}
	}
	return result
}
