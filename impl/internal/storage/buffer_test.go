package storage

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSwapIsAtomicAndLasts(t *testing.T) {
	s := subjects["disk"](t)
	defer func() { check(t, s.Close()) }()
	b := NewBuffer(s.Store)
	want := func(r Reader, state, stage string) {
		t.Helper()
		for prefix, value := range map[string]string{StatePrefix: state, StagePrefix: stage} {
			got, _ := r.Get([]byte(prefix + "k"))
			all := append(scan(r, []byte(prefix), PrefixEnd([]byte(prefix))), string(got))
			if diff := cmp.Diff([]string{prefix + "k=" + value, value}, all); diff != "" {
				t.Fatal(diff)
			}
		}
	}
	crash := func() {
		s.crash()
		b = NewBuffer(s.Store)
	}
	set(b, StatePrefix+"k", "old")
	set(b, StagePrefix+"k", "new")
	check(t, b.Commit(true))
	b.Swap()
	want(b, "new", "old")
	crash()
	want(b, "old", "new")

	b.Swap()
	b.DeleteRange([]byte(StagePrefix), PrefixEnd([]byte(StagePrefix)))
	set(b, StagePrefix+"k", "next")
	check(t, b.Commit(true))
	crash()
	view := b.View()
	defer view.Close()
	b.Swap()
	want(view, "new", "next")
	want(b, "next", "new")
}

func TestCommitBelowLeavesOutTheBuffer(t *testing.T) {
	below := NewMemory()
	b := NewBuffer(below)
	set(b, "state", "1")
	set(b.Store, "log", "1")
	check(t, b.Store.Commit(true))
	wantPairs(t, below, "log=1")
	if before := b.Spilled(); before || len(scan(b, nil, nil)) != 2 || !b.Spilled() {
		t.Errorf("Spilled is %t before a scan and %t after it", before, b.Spilled())
	}
}
