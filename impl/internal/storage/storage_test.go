package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// subject is a store, with the means to crash it and to make it fail.
type subject struct {
	Store
	crash func()
	fail  func(error)
}

var subjects = map[string]func(rapid.TB) *subject{
	"memory": func(rapid.TB) *subject {
		m := NewMemory()
		return &subject{m, m.Crash, m.Fail}
	},
	"buffer": func(rapid.TB) *subject {
		m := NewMemory()
		s := &subject{Store: NewBuffer(m), fail: m.Fail}
		s.crash = func() {
			m.Crash()
			s.Store = NewBuffer(m)
		}
		return s
	},
	"disk": func(t rapid.TB) *subject {
		fs := vfs.NewCrashableMem()
		s := &subject{Store: mustOpen(t, Options{fs: fs})}
		s.fail = func(err error) { s.Store.(*Disk).fail(err) }
		s.crash = func() {
			fs = fs.CrashClone(vfs.CrashCloneCfg{})
			check(t, s.Close())
			s.Store = mustOpen(t, Options{fs: fs})
		}
		return s
	},
}

func mustOpen(t rapid.TB, options Options) *Disk {
	t.Helper()
	if options.Dir == "" {
		options.Dir = "/data/a"
	}
	options.Logger = slog.New(slog.DiscardHandler)
	d, err := Open(options)
	check(t, err)
	return d
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scan(r Reader, from, to []byte) []string {
	pairs := []string{}
	for key, value := range r.Scan(from, to) {
		pairs = append(pairs, fmt.Sprintf("%s=%s", key, value))
	}
	return pairs
}

func wantPairs(t rapid.TB, r Reader, want ...string) {
	t.Helper()
	if diff := cmp.Diff(append([]string{}, want...), scan(r, nil, nil)); diff != "" {
		t.Fatal(diff)
	}
}

func set(s Store, key, value string) { s.Set([]byte(key), []byte(value)) }

type model map[string]string

func (m model) scan(from, to string) []string {
	pairs := []string{}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if from <= key && key < to {
			pairs = append(pairs, key+"="+m[key])
		}
	}
	return pairs
}

func TestStoresMatchAMap(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune(StatePrefix+"bc")), 0, 2, -1)
	for name, open := range subjects {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			s := open(t)
			view := s.View()
			defer func() { view.Close(); check(t, s.Close()) }()
			pending, committed, viewed := model{}, model{}, model{}
			t.Repeat(map[string]func(*rapid.T){
				"set": func(t *rapid.T) {
					key, value := text.Draw(t, "key"), text.Draw(t, "value")
					set(s, key, value)
					pending[key] = value
				},
				"delete": func(t *rapid.T) {
					key := text.Draw(t, "key")
					s.Delete([]byte(key))
					delete(pending, key)
				},
				"delete range": func(t *rapid.T) {
					from, to := text.Draw(t, "from"), text.Draw(t, "to")
					s.DeleteRange([]byte(from), []byte(to))
					maps.DeleteFunc(pending, func(key, _ string) bool { return from <= key && key < to })
				},
				"commit": func(t *rapid.T) {
					check(t, s.Commit(rapid.Bool().Draw(t, "sync")))
					committed = maps.Clone(pending)
				},
				"view": func(*rapid.T) {
					view.Close()
					view, viewed = s.View(), committed
				},
				"": func(t *rapid.T) {
					key := text.Draw(t, "key")
					value, found := s.Get([]byte(key))
					if want, has := pending[key]; found != has || string(value) != want {
						t.Fatalf("Get gave %q, %t, want %q, %t", value, found, want, has)
					}
				},
				"scan": func(t *rapid.T) {
					from, to := text.Draw(t, "from"), text.Draw(t, "to")
					if diff := cmp.Diff(pending.scan(from, to), scan(s, []byte(from), []byte(to))); diff != "" {
						t.Fatal(diff)
					}
					wantPairs(t, view, viewed.scan("", "z")...)
				},
			})
		}))
	}
}

func eachStore(t *testing.T, test func(*testing.T, *subject)) {
	for name, open := range subjects {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			test(t, s)
			check(t, s.Close())
		})
	}
}

func TestCrashKeepsWhatWasSynced(t *testing.T) {
	eachStore(t, func(t *testing.T, s *subject) {
		set(s, "a", "1")
		check(t, s.Commit(false))
		check(t, s.Commit(true)) // with nothing new, it must still sync
		set(s, "b", "2")
		check(t, s.Commit(false))
		set(s, "c", "3")
		s.crash()
		wantPairs(t, s, "a=1")
	})
}

func TestScanDoesNotSeeItsOwnWrites(t *testing.T) {
	eachStore(t, func(t *testing.T, s *subject) {
		set(s, "a", "1")
		set(s, "b", "2")
		for key, value := range s.Scan(nil, nil) {
			s.Delete([]byte("b"))
			set(s, string(key)+"x", string(value))
		}
		wantPairs(t, s, "a=1", "ax=1", "bx=2")
	})
}

func TestSlicesAreNotShared(t *testing.T) {
	eachStore(t, func(t *testing.T, s *subject) {
		key, value := []byte("a"), []byte("1")
		s.Set(key, value)
		got, _ := s.Get(key)
		key[0], value[0], got[0] = 'x', 'x', 'x'
		wantPairs(t, s, "a=1")
	})
}

func TestFailureIsSticky(t *testing.T) {
	eachStore(t, func(t *testing.T, s *subject) {
		set(s, "a", "1")
		check(t, s.Commit(true))
		set(s, "b", "2")
		broken := errors.New("broken")
		s.fail(broken)
		view := s.View()
		wantPairs(t, view)
		if _, found := s.Get([]byte("a")); found || !errors.Is(s.Commit(true), broken) || !errors.Is(view.Err(), broken) {
			t.Fatalf("after a failure: found %t, error %v", found, s.Err())
		}
		view.Close()
		s.crash()
		wantPairs(t, s, "a=1")
	})
}

func TestMisuseIsAnError(t *testing.T) {
	eachStore(t, func(t *testing.T, s *subject) {
		s.DeleteRange(nil, nil)
		if !errors.Is(s.Commit(false), errNoEnd) {
			t.Error("a range without an end was accepted")
		}
		s.crash()
		check(t, s.Close())
		if set(s, "a", "1"); !errors.Is(s.Commit(false), ErrClosed) {
			t.Error("a closed store took a write")
		}
	})
}

func TestCrashKeeping(t *testing.T) {
	m := NewMemory()
	for _, key := range []string{"a", "b", "c"} {
		set(m, key, "1")
		check(t, m.Commit(false))
	}
	m.CrashKeeping(2)
	wantPairs(t, m, "a=1", "b=1")
}

func TestPrefixEnd(t *testing.T) {
	for prefix, want := range map[string]string{"a": "b", "a\xff": "b", "\xff": "", "": ""} {
		if got := PrefixEnd([]byte(prefix)); string(got) != want {
			t.Errorf("PrefixEnd(%q) = %q, want %q", prefix, got, want)
		}
	}
}
