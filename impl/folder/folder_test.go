package folder_test

import (
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/impl/folder"
)

func ExampleOpenLocal() {
	path, err := os.MkdirTemp("", "handoff")
	if err != nil {
		log.Fatal(err)
	}
	f, err := folder.OpenLocal(path, folder.Shape{Masters: 1, Groups: 2, GroupSize: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range f.Members {
		fmt.Println(m.Identity())
	}
	os.RemoveAll(path)
	// Output:
	// master m1
	// node n1 of group g1
	// node n2 of group g2
}

func local(t *testing.T, path string) *folder.Folder {
	t.Helper()
	f, err := folder.OpenLocal(path, folder.Shape{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAConfigurationAsPeopleSaveIt(t *testing.T) {
	f := local(t, t.TempDir())
	file := filepath.Join(f.Path, "cluster.json")
	clean, _ := os.ReadFile(file)
	for _, test := range []struct{ old, replacement, problem string }{
		{"\n", "\r\n", ""},
		{"{\n  \"format\"", "\ufeff{\"format\"", ""},
		{`"format": 1`, `"format": 2, "more": 1`, "its format is 2"},
		{`"shards"`, `"shard"`, `unknown field "shard"`},
		{`"shards": 16`, `"shards": 0`, "number of shards"},
		{`"n2"`, `"n1"`, `"n1" is taken`},
		{`"n2"`, `"admin"`, `"admin" is taken`},
		{`"n2"`, `"../n2"`, "name"},
		{f.Members[0].Address, "nowhere", "HOST:PORT"},
		{f.Members[0].Address, f.Members[1].Address, "two members have the address"},
	} {
		if err := os.WriteFile(file, []byte(strings.ReplaceAll(string(clean), test.old, test.replacement)), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := folder.Open(f.Path)
		if test.problem == "" && (err != nil || !cmp.Equal(f, got)) || test.problem != "" && (err == nil || !strings.Contains(err.Error(), test.problem)) {
			t.Errorf("with %q: got %v, want %q", test.replacement, err, test.problem)
		}
	}
}

func TestReopeningMovesOnlyAMemberWhosePortIsTaken(t *testing.T) {
	before := local(t, t.TempDir())
	squatter, err := net.Listen("tcp", before.Members[0].Address)
	if err != nil {
		t.Fatal(err)
	}
	defer squatter.Close()
	after := local(t, before.Path)
	if after.Members[0] == before.Members[0] || after.ID != before.ID || !cmp.Equal(after.Members[1:], before.Members[1:]) {
		t.Errorf("got %+v, from %+v", after.Members, before.Members)
	}
	if _, err := folder.OpenLocal(before.Path, folder.Shape{Record: true}); err == nil {
		t.Error("a cluster began to record in the middle of its life")
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	f, other := local(t, t.TempDir()), local(t, t.TempDir())
	_, initErr := folder.Init(f.Path, f.Config)
	for what, err := range map[string]error{
		"a cluster":             initErr,
		"another's credentials": f.Bundle("n1", other.Path),
		"a member's credential": f.IssueClient("n1"),
		"the administrator's":   f.IssueClient(folder.Admin),
	} {
		if err == nil {
			t.Errorf("%s was overwritten", what)
		}
	}
}
