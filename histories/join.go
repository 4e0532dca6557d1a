package histories

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Join starts one process's file in the folder of a run, under a new name that begins with name.
// Its steps are ordered after all that the folder holds, so a process calls Join again when it
// restarts.
func Join(folder, name string, header Header, options ...Option) (*Recorder, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	lamport, err := latestLamport(folder)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(folder, name+"-*"+extension)
	if err != nil {
		return nil, err
	}
	return recordTo(file, header, slices.Concat(options, []Option{func(r *Recorder) { r.lamport = lamport }}))
}

const extension = ".jsonl"

func latestLamport(folder string) (uint64, error) {
	entries, err := os.ReadDir(folder)
	var latest uint64
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == extension {
			lamport, failure := lastLamport(filepath.Join(folder, entry.Name()))
			latest, err = max(latest, lamport), cmp.Or(err, failure)
		}
	}
	return latest, err
}

// lastLamport reads ever more of a file's end until it finds a step.
func lastLamport(path string) (uint64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	for tail := int64(64 << 10); err == nil; tail *= 8 {
		start := max(0, size-tail)
		var lamport uint64
		if lamport, err = highestLamport(io.NewSectionReader(file, start, size-start)); lamport > 0 || start == 0 {
			return lamport, err
		}
	}
	return 0, err
}

func highestLamport(lines io.Reader) (uint64, error) {
	in, decoder := newWindow(lines), newJSONDecoder()
	var highest uint64
	for {
		line, err := in.takeLine()
		if errors.Is(err, io.EOF) {
			return highest, nil
		} else if err != nil {
			return 0, err
		}
		var e event
		if _, err := decoder.decode(line, &e); err == nil { // the first and last lines may be partial
			highest = max(highest, e.lamport)
		}
	}
}
