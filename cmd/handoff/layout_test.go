package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/handoff-protocols/handoff/"

// importRule gives the other folders of ours that a folder may import.
type importRule struct {
	folder string
	others []string
}

// The first rule that matches counts.
var mayImport = []importRule{
	{"model", nil},
	{"spec", []string{"model"}},
	{"histories", nil},
	{"impl", []string{"histories"}},
	{"checker/suite", []string{"model", "spec", "histories", "impl", "checker"}},
	{"checker", []string{"model", "histories"}},
	{"cmd/handoff", []string{"model", "spec", "histories", "impl", "checker", "checker/suite"}},
}

// heavy are the libraries that someone who imports only the engines must not compile.
var heavy = []string{"go.etcd.io/raft", "github.com/cockroachdb/pebble", "google.golang.org/grpc"}

func folderOf(pkg string) int {
	return slices.IndexFunc(mayImport, func(rule importRule) bool { return strings.HasPrefix(pkg+"/", module+rule.folder+"/") })
}

func allowed(pkg, imported string) bool {
	from, to := folderOf(pkg), folderOf(imported)
	switch {
	case from < 0:
		return false
	case to >= 0:
		return from == to || slices.Contains(mayImport[from].others, mayImport[to].folder)
	case slices.ContainsFunc(heavy, func(library string) bool { return strings.HasPrefix(imported, library) }):
		return slices.Contains([]string{"impl", "checker/suite", "cmd/handoff"}, mayImport[from].folder)
	default:
		return true
	}
}

func TestImportRules(t *testing.T) {
	format := `{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", format, module+"...").Output()
	if err != nil || !strings.Contains(string(output), module+"impl/takeover ") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		packages := strings.Fields(line)
		for _, imported := range packages { // the package itself too, which must be in a known folder
			if !allowed(packages[0], imported) {
				t.Errorf("%s may not import %s", packages[0], imported)
			}
		}
	}
}

func TestImportRulesRefuse(t *testing.T) {
	for _, pair := range [][2]string{
		{"impl/takeover", module + "spec/takeover"},
		{"impl/takeover", module + "model"},
		{"spec/takeover", module + "impl/takeover"},
		{"model", module + "histories"},
		{"histories", module + "checker"},
		{"checker/explore", module + "checker/suite"},
		{"checker/explore", module + "spec/takeover"},
		{"checker/explore", "google.golang.org/grpc/codes"},
		{"tools", "fmt"},
	} {
		if allowed(module+pair[0], pair[1]) {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}

func TestTopLevelFolders(t *testing.T) {
	entries, err := os.ReadDir("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		known := slices.Contains([]string{"checker", "cmd", "docs", "histories", "impl", "model", "spec"}, entry.Name())
		if entry.IsDir() && !known && !strings.HasPrefix(entry.Name(), ".") {
			t.Errorf("%s is not a folder of the layout", entry.Name())
		}
	}
}
