package credentials

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/moby/sys/atomicwriter"
)

// Windows has no permission bits, and cannot sync a folder.
const posixFiles = runtime.GOOS != "windows"

// Load reads a credential's file. It refuses one that is damaged, expired or
// open to other users.
func Load(path string) (*Credential, error) { return load(path, Parse) }

// LoadAuthority reads an authority's file. It refuses one that is damaged or
// open to other users.
func LoadAuthority(path string) (*Authority, error) { return load(path, parseAuthority) }

// Save replaces the file at path atomically, with mode 0600.
func (c *Credential) Save(path string) error { return save(path, c.PEM()) }

// Save replaces the file at path atomically, with mode 0600.
func (a *Authority) Save(path string) error { return save(path, a.pem()) }

func load[T any](path string, parse func([]byte) (*T, error)) (*T, error) {
	text, err := readPrivate(path)
	if err != nil {
		return nil, err
	}
	parsed, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

func readPrivate(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if mode := info.Mode().Perm(); posixFiles && !info.IsDir() && mode&0o077 != 0 {
		return nil, fmt.Errorf("%s %w (mode %04o): run chmod 600 on it", path, ErrExposed, mode)
	}
	return io.ReadAll(io.LimitReader(file, maxSize+1))
}

func save(path string, text []byte) error {
	if err := atomicwriter.WriteFile(path, text, 0o600); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	if !posixFiles {
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
