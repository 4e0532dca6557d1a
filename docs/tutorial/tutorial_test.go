package main

import (
	"cmp"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// This file is no part of the tutorial. It follows the text in an empty folder, as a reader would.

var update = flag.Bool("update", false, "rewrite the outputs in the text, and this module's files, to what following it gives")

const textFile = "../tutorial.md"

// block matches a fenced block: its language, the file that it writes or changes, and its lines.
var block = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")

type reader struct {
	*testing.T
	folder string
}

func TestTheTextIsTrue(t *testing.T) {
	r := &reader{T: t, folder: t.TempDir()}
	r.write(filepath.Join(r.folder, "go.sum"), r.read("go.sum")) // spares the look-ups of checksums
	text := block.ReplaceAllStringFunc(r.read(textFile), r.follow)
	if r.compareFiles(); *update {
		r.write(textFile, text)
	}
}

// follow does what a block says, and returns the block as it should be.
func (r *reader) follow(text string) string {
	parts := block.FindStringSubmatch(text)
	switch language, file, lines := parts[1], filepath.Join(r.folder, parts[2]), parts[3]; language {
	case "go":
		r.write(file, lines)
	case "diff":
		r.patch(file, lines)
	default:
		return strings.Replace(text, lines, r.session(lines), 1)
	}
	return text
}

func (r *reader) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *reader) read(file string) string {
	content, err := os.ReadFile(file)
	r.check(err)
	return string(content)
}

func (r *reader) write(file, content string) {
	r.check(cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666)))
}

func (r *reader) patch(file, diff string) {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	content := r.read(file)
	if strings.Count(content, before) != 1 {
		r.Fatalf("this does not apply:\n%s", diff)
	}
	r.write(file, strings.Replace(content, before, after, 1))
}

// session runs each line that starts with $, and compares what it prints with the lines below.
func (r *reader) session(lines string) (now string) {
	clone, err := filepath.Abs("../..")
	r.check(err)
	for _, part := range strings.Split("\n"+strings.TrimSuffix(lines, "\n"), "\n$ ")[1:] {
		command, want, _ := strings.Cut(part, "\n")
		cmd := exec.CommandContext(r.Context(), "sh", "-c", command)
		cmd.Dir, cmd.Env = r.folder, append(os.Environ(), "HANDOFF="+clone)
		output, _ := cmd.CombinedOutput() // a failure shows in the output
		got := strings.TrimSuffix(noise.ReplaceAllString(string(output), ""), "\n")
		if matches(want, got) {
			got = want
		} else if !*update {
			r.Errorf("$ %s\nprints\n%s\nbut the text has\n%s\nRun go test -update, and read the text again.", command, got, want)
		}
		now += strings.TrimSuffix("$ "+command+"\n"+got, "\n") + "\n"
	}
	return now
}

var (
	noise    = regexp.MustCompile(`(?m)^(go: (downloading|finding|found)|exit status) .*\n`)
	duration = regexp.MustCompile(`\b[\d.]+ ?m?s\b`)
)

// matches ignores times and spacing, and lets … stand for anything.
func matches(want, got string) bool {
	plain := func(text string) string {
		return strings.Join(strings.Fields(duration.ReplaceAllString(text, "")), " ")
	}
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(plain(want)), "…", ".*") + "$").MatchString(plain(got))
}

// compareFiles requires that the reader ends up with this very module.
func (r *reader) compareFiles() {
	ours, theirs := r.sources("."), r.sources(r.folder)
	for _, name := range theirs {
		want := r.read(filepath.Join(r.folder, name))
		if *update {
			r.write(name, want)
		} else if !slices.Contains(ours, name) || r.read(name) != want {
			r.Errorf("%s is not what the text leads to", name)
		}
	}
	if len(ours) != len(theirs) && !*update {
		r.Errorf("the module has %v, but the text leads to %v", ours, theirs)
	}
}

func (r *reader) sources(folder string) (names []string) {
	r.check(fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "tutorial_test.go" && (strings.HasSuffix(name, ".go") || strings.HasPrefix(name, "docs/") && strings.Contains(name, ".")) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestTheGlueIsUnder40Lines(t *testing.T) {
	if lines := strings.Count((&reader{T: t}).read("glue.go"), "\n"); lines >= 40 {
		t.Errorf("it has %d", lines)
	}
}
