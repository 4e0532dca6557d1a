package suite_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/suite"
)

const root = "../.."

// Each file in testdata/bugs/PROTOCOL breaks the production code in one way, and exploring the
// cores must catch it. Those that are not named for a known bug are of our own making.
func TestPatchedCoresAreCaught(t *testing.T) {
	for _, p := range suite.Documented() {
		folder := filepath.Join("testdata", "bugs", p.Name)
		files, _ := filepath.Glob(filepath.Join(folder, "*.patch"))
		t.Run(p.Name+"/every known bug has a patch", func(t *testing.T) {
			for _, bug := range p.Bugs {
				if !slices.Contains(files, filepath.Join(folder, bug.ID+".patch")) {
					t.Errorf("%s has no patch in %s", bug.ID, folder)
				}
			}
		})
		for _, file := range files {
			name := patchName(file)
			t.Run(p.Name+"/"+name, func(t *testing.T) {
				if !slices.Contains(foundingBugs, name) {
					longTier(t)
				}
				patch := readPatch(t, file)
				checktest.Breaks(t, explorePatched(t, p.Name, patch), patch.rule)
			})
		}
	}
}

var foundingBugs = []string{"MESOS-1264", "KUDU-2387", "MB-17766", "CASSANDRA-13196"}

// patch is a diff without line numbers. After any prose come the rules that it breaks: "rule: NAME"
// in an exploration, with "set: a=1,b=2" if the default bounds are too small, and "sim: NAME" in the
// simulator, with any "flags: ..." that it needs. Each "--- FILE" then starts one hunk.
type patch struct {
	rule, set  string
	sim, flags string
	hunks      []*hunk
}

type hunk struct{ file, before, after string }

func readPatch(t *testing.T, file string) (p patch) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case key == "---":
			p.hunks = append(p.hunks, &hunk{file: value})
		case len(p.hunks) > 0:
			p.hunks[len(p.hunks)-1].add(line)
		case key == "rule:":
			p.rule = value
		case key == "set:":
			p.set = value
		case key == "sim:":
			p.sim = value
		case key == "flags:":
			p.flags = value
		}
	}
	return p
}

func (h *hunk) add(line string) {
	if line == "\n" {
		line = " \n"
	}
	if line[0] != '+' {
		h.before += line[1:]
	}
	if line[0] != '-' {
		h.after += line[1:]
	}
}

// overlay writes the patched files and returns the file that go build's -overlay takes.
func (p patch) overlay(t *testing.T) string {
	folder, replace := t.TempDir(), map[string]string{}
	for _, h := range p.hunks {
		if !strings.HasPrefix(h.file, "impl/") {
			t.Fatalf("%s is not production code", h.file)
		}
		text, err := os.ReadFile(cmp.Or(replace[h.file], filepath.Join(root, h.file)))
		if err != nil {
			t.Fatal(err)
		}
		if n := strings.Count(string(text), h.before); n != 1 {
			t.Fatalf("the patch no longer applies: %s has %d places with\n%s", h.file, n, h.before)
		}
		replace[h.file] = write(t, filepath.Join(folder, strings.ReplaceAll(h.file, "/", "_")), []byte(strings.Replace(string(text), h.before, h.after, 1)))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	return write(t, filepath.Join(folder, "overlay.json"), overlay)
}

func write(t *testing.T, file string, content []byte) string {
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// runGo runs a go command on the patched project.
func (p patch) runGo(t *testing.T, command string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{command, "-overlay", p.overlay(t)}, args...)...)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// explorePatched builds these tests again with the patch, and has them explore the cores.
func explorePatched(t *testing.T, protocol string, p patch) (result checker.Result) {
	file := filepath.Join(t.TempDir(), "result.json")
	p.runGo(t, "test", "-vet=off", "./checker/suite",
		"-run=^TestExploreForAPatch$", "-args", "-explore="+protocol, "-set="+p.set, "-result="+file)
	text, err := os.ReadFile(file)
	if err := cmp.Or(err, json.Unmarshal(text, &result)); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + report.Text(result))
	return result
}

var (
	exploreFlag = flag.String("explore", "", "the protocol that TestExploreForAPatch explores")
	setFlag     = flag.String("set", "", "its bounds")
	resultFlag  = flag.String("result", "", "the file for its result")
)

func TestExploreForAPatch(t *testing.T) {
	if *exploreFlag == "" {
		t.Skip("TestPatchedCoresAreCaught runs this")
	}
	p, err := protocol.Find(*exploreFlag, suite.Documented())
	if err != nil {
		t.Fatal(err)
	}
	result, err := json.Marshal(p.Explore(t.Context(), parseSet(t, *setFlag), explore.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	write(t, *resultFlag, result)
}

// A patch in the long tier must not rot unnoticed.
func TestEveryPatchApplies(t *testing.T) {
	files, _ := filepath.Glob("testdata/bugs/*/*.patch")
	if len(files) == 0 {
		t.Fatal("there are no patches")
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			p := readPatch(t, file)
			if p.overlay(t); p.rule+p.sim == "" || len(p.hunks) == 0 {
				t.Error("a patch needs a rule and a hunk")
			}
		})
	}
}
