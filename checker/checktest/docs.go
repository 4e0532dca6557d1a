package checktest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/review"
)

// Docs fails the test if a protocol's page in a folder is not what the docs command would write.
// It takes the kept failure of each guard again, and explores for none.
func Docs(t testing.TB, p protocol.Protocol, folder string) {
	t.Helper()
	files, err := p.Page(t.Context(), review.Kept{Pages: os.DirFS(folder), Only: true}, explore.Options{})
	if err != nil {
		t.Errorf("%v; run %s docs %s", err, p.Program, p.Name)
		return
	}
	for name, want := range files {
		file := filepath.Join(folder, name)
		got, _ := os.ReadFile(file) // a missing file is stale too
		if changes := diff.Diff(file, got, "from the spec", []byte(want)); changes != nil {
			t.Errorf("%s is stale; run %s docs %s\n%s", file, p.Program, p.Name, changes)
		}
	}
}
