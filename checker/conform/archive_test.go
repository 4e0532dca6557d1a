package conform_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/model"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "50", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

const manyLeases = 50_000

// grantTwice grants many leases, uses the oldest, and grants one of them again while it is held.
func grantTwice(t *testing.T) (inMemory int) {
	t.Helper()
	var script strings.Builder
	for i := range manyLeases {
		fmt.Fprintf(&script, "i%d Grant to=n%d;", i, i)
	}
	script.WriteString("i0 Use to=n0 token=1; i0 Release from=n0 force=false; i0 Grant to=other; i2 Use to=n2 token=1; i1 Grant to=n1")
	c := conform.New(conform.To(leaseSpec))
	if got := judgeBy(c, script.String()); got.Rule != "the lease is free" || got.Events != manyLeases+5 {
		t.Errorf("got %s after %d steps: %s", got.Verdict, got.Events, got.Reason)
	}
	return c.InMemory()
}

func TestQuietInstancesLeaveMemoryButAreNotForgotten(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	if inMemory := grantTwice(t); inMemory > 10_000 {
		t.Errorf("%d instances are in memory", inMemory)
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("the temporary folder holds %v (%v)", left, err)
	}
}

func TestWithoutADiskInstancesStayInMemory(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if inMemory := grantTwice(t); inMemory != manyLeases {
		t.Errorf("%d instances are in memory", inMemory)
	}
}

func TestInstancesThatKeepComingBackStayInMemory(t *testing.T) {
	var round strings.Builder
	for i := range 100 {
		fmt.Fprintf(&round, "i%d Set token=1;", i)
	}
	c := conform.New(conform.To(leaseSpec).WithRoom(4))
	if got := judgeBy(c, strings.Repeat(round.String(), 5)); got.Verdict != checker.OK || c.InMemory() != 100 {
		t.Errorf("got %s with %d instances in memory", got.Verdict, c.InMemory())
	}
}

func TestAFewQuietInstancesLeaveMemoryToo(t *testing.T) {
	c := conform.New(conform.To(leaseSpec).WithRoom(10))
	if got := judgeBy(c, "quiet Set token=1;"+strings.Repeat("busy Set token=1;", 1000)); got.Verdict != checker.OK || c.InMemory() != 1 {
		t.Errorf("got %s with %d instances in memory", got.Verdict, c.InMemory())
	}
}

// tokens is a state that is not flat.
type tokens struct{ Used []uint8 }

func (s *tokens) Clone() tokens               { return tokens{slices.Clone(s.Used)} }
func (s *tokens) AppendKey(key []byte) []byte { return append(key, s.Used...) }

var tokensSpec = model.Spec[tokens]{Name: "lease", Actions: model.Actions(
	model.ForEach("Set", func(s *tokens, t *model.Step, token uint8) {
		if t.Need("the token is new", !slices.Contains(s.Used, token)) {
			s.Used = append(s.Used, token)
			slices.Sort(s.Used) // in place, which must not touch another instance
		}
	}, nil),
)}

func TestArchivingChangesNoResult(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g", "\xff"})
	sets := []string{"Set token=1", "Set token=2", "Set token=3", "Set token=4", "Set token=256"}
	for name, test := range map[string]struct {
		spec    conform.Spec
		actions []string
	}{
		"keyed": {conform.To(tokensSpec), sets},
		"flat": {conform.To(leaseSpec), append([]string{
			"Grant to=m", "Grant to=\xfe", "Use to=m token=1", "Use to=\xfe token=1", "Use to=m token=2",
			"Release from=m force=false", "Release from=\xfe force=true",
		}, sets...)},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			// The script keeps only the steps that let it go on. Each that would end it is compared.
			script := ""
			for range 40 {
				next := script + names.Draw(t, "instance") + " " + rapid.SampledFrom(test.actions).Draw(t, "action") + ";"
				want := judgeBy(conform.New(test.spec), next)
				if want.Verdict != checker.Violation {
					script = next
				} else if diff := cmp.Diff(want, judgeBy(conform.New(test.spec.WithRoom(1)), next)); diff != "" {
					t.Fatalf("(-in memory +archived):\n%s", diff)
				}
			}
			if diff := cmp.Diff(judgeBy(conform.New(test.spec), script), judgeBy(conform.New(test.spec.WithRoom(1)), script)); diff != "" {
				t.Fatalf("(-in memory +archived):\n%s", diff)
			}
		}))
	}
}
