package main

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPublicPackagesHaveACommentAndAnExample(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.ImportPath}}\t{{.Name}}\t{{.Dir}}\t{{.Doc}}", module+"...").Output()
	if err != nil || !strings.Contains(string(output), module+"model\t") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		fields := strings.Split(line, "\t")
		path, name, folder, comment := fields[0], fields[1], fields[2], fields[3]
		if name == "main" || strings.Contains(path, "/internal/") {
			continue
		}
		if !strings.HasPrefix(comment, "Package "+name+" ") {
			t.Errorf("%s has no package comment", path)
		}
		if !slices.ContainsFunc(examplesIn(t, folder), func(example *doc.Example) bool { return example.Output != "" }) {
			t.Errorf("%s has no example with an output", path)
		}
	}
}

func examplesIn(t *testing.T, folder string) []*doc.Example {
	var files []*ast.File
	names, _ := filepath.Glob(filepath.Join(folder, "*_test.go"))
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return doc.Examples(files...)
}
