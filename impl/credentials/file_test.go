package credentials

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFilesArePrivate(t *testing.T) {
	if !posixFiles {
		t.Skip("no permission bits")
	}
	path := filepath.Join(t.TempDir(), "m1.pem")
	master := must(must(NewAuthority()).Issue(m1, 0))
	for _, mode := range []os.FileMode{0o640, 0o604, 0o620} {
		if err := errors.Join(master.Save(path), os.Chmod(path, mode)); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !errors.Is(err, ErrExposed) {
			t.Errorf("mode %o: got %v", mode, err)
		}
	}
	if err := master.Save(path); err != nil || !bytes.Equal(must(Load(path)).PEM(), master.PEM()) {
		t.Errorf("saving over an exposed file: %v", err)
	}
}

func TestTheWrongKindOfFileIsNamed(t *testing.T) {
	dir, authority := t.TempDir(), must(NewAuthority())
	root, leaf := filepath.Join(dir, "root"), filepath.Join(dir, "leaf")
	if err := errors.Join(authority.Save(root), must(must(LoadAuthority(root)).Issue(n1, 0)).Save(leaf)); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(root); err == nil || !strings.Contains(err.Error(), "not a credential") {
		t.Errorf("got %v", err)
	}
	if _, err := LoadAuthority(leaf); err == nil || !strings.Contains(err.Error(), "this is a credential") {
		t.Errorf("got %v", err)
	}
}

// richest returns a credential with every kind of block.
func richest() *Credential {
	return must(must(must(NewAuthority()).TrustNext()).Issue(m1, 0))
}

func TestHarmlessEdits(t *testing.T) {
	text := string(richest().PEM())
	for _, edited := range []string{
		strings.ReplaceAll(text, "\n", "\r\n"),
		"\n\n  " + text + "\r\n\n ",
		"\ufeff" + text,
		strings.TrimSpace(text),
		strings.ReplaceAll(text, "\n-----BEGIN", "\n\n-----BEGIN"),
	} {
		if got, err := Parse([]byte(edited)); err != nil || string(got.PEM()) != text {
			t.Errorf("%.40q: %v", edited, err)
		}
	}
}

func TestDamageToAnyLineIsRefused(t *testing.T) {
	text := richest().PEM()
	start := 0
	for line := range bytes.Lines(text) {
		end := start + len(line)
		garbled := bytes.Clone(text)
		garbled[start+len(line)/2] ^= 1
		for kind, damaged := range map[string][]byte{
			"cut":     text[:start],
			"lost":    append(bytes.Clone(text[:start]), text[end:]...),
			"garbled": garbled,
		} {
			// A change to the spare bits at the end of a block alters nothing.
			if got, err := Parse(damaged); err == nil && !bytes.Equal(got.PEM(), text) || err != nil && !isRefusal(err) {
				t.Errorf("%s at byte %d: got %v", kind, start, err)
			}
		}
		start = end
	}
}

func isRefusal(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, ErrExpired) }

func FuzzParse(f *testing.F) {
	f.Add(richest().PEM())
	f.Add(must(must(NewAuthority()).TrustNext()).pem())
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := Parse(text); err == nil && must(Parse(c.PEM())).Identity() != c.Identity() {
			t.Error("the identity changed on the way through a file")
		}
		if a, err := parseAuthority(text); err == nil && must(parseAuthority(a.pem())).Stage() != a.Stage() {
			t.Error("the stage changed on the way through a file")
		}
	})
}
