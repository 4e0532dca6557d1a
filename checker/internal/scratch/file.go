// Package scratch keeps what has outgrown memory in temporary files.
package scratch

import "os"

// File is a temporary file that is gone once it is closed.
type File struct{ *os.File }

// Create returns an empty file, whose name tells its purpose.
func Create(purpose string) (*File, error) {
	file, err := os.CreateTemp("", "handoff-"+purpose+"-*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where that works, not even kill -9 leaves the file behind
	return &File{file}, nil
}

// Discard closes and removes the file. It does nothing to a nil one.
func (f *File) Discard() {
	if f != nil {
		f.Close()
		_ = os.Remove(f.Name())
	}
}
