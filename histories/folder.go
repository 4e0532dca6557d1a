package histories

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// storeFiles are the files of a Jepsen store folder that hold the history, best first.
var storeFiles = []string{"history.edn", "history.json", "history.txt", "jepsen.log"}

func readFolder(ctx context.Context, folder string, options ReadOptions) (*History, error) {
	paths, err := filesIn(folder)
	if err != nil {
		return nil, err
	}
	var sources []*source
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if s, err := member(path, file); err != nil {
			return nil, err
		} else if s != nil {
			sources = append(sources, s)
		}
	}
	if len(sources) > 0 {
		return readRun(ctx, sources, options)
	}
	for _, name := range storeFiles {
		for _, path := range paths {
			if plainName(path) == name {
				return Read(ctx, path, options)
			}
		}
	}
	return nil, fmt.Errorf("%s is not one run: it has no file that a recorder wrote, and none of %s; name the files to judge each on its own",
		folder, strings.Join(storeFiles, ", "))
}

// member returns a file as a source if it is in our format, and nil if it is no part of a run.
// A file that is named like ours must be ours, or a damaged header would drop it in silence.
func member(path string, file io.Reader) (*source, error) {
	s, err := newSource(path, file, "")
	switch {
	case err == nil && s.own():
		return s, nil
	case err == nil && filepath.Ext(plainName(path)) == extension:
		if !errors.Is(s.events.next(&s.head), io.EOF) { // a crash can leave a file empty
			return nil, Position{path, 1}.Errorf("the file has no header, so it cannot be merged into a run; name it to judge it on its own")
		}
	case filepath.Ext(plainName(path)) == extension || errors.Is(err, errNewer):
		return nil, err
	}
	return nil, nil
}

func filesIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); !strings.HasPrefix(entry.Name(), ".") && (err != nil || info.Mode().IsRegular()) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// plainName is a file's name in lower case, without the ending of its compression.
func plainName(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz"), ".zst")
}
