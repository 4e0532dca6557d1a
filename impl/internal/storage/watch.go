package storage

import (
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// watchedFS reports failed writes before Pebble sees them. Pebble answers some with a runtime error
// that cannot be recovered and does not name the cause.
type watchedFS struct {
	vfs.FS
	report func(error) error
}

func (fs watchedFS) watch(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, fs.report(err)
	}
	return &watchedFile{File: file, report: fs.report}, nil
}

// Create syncs the folder before it makes a marker. Pebble does so only afterwards, so a crash could
// keep the marker and lose the new manifest that it names, and the store would never open again.
func (fs watchedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if strings.HasPrefix(fs.PathBase(name), "marker.manifest.") {
		if err := (folder{fs.FS, fs.PathDir(name)}).sync(); err != nil {
			return nil, fs.report(err)
		}
	}
	return fs.watch(fs.FS.Create(name, category))
}

func (fs watchedFS) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.watch(fs.FS.ReuseForWrite(from, to, category))
}

func (fs watchedFS) OpenDir(name string) (vfs.File, error) { return fs.watch(fs.FS.OpenDir(name)) }

func (fs watchedFS) Unwrap() vfs.FS { return fs.FS }

type watchedFile struct {
	vfs.File
	report func(error) error

	reserving         bool
	written, reserved int64
}

func (f *watchedFile) Write(data []byte) (int, error) {
	f.reserve(len(data))
	n, err := f.File.Write(data)
	return n, f.report(err)
}

func (f *watchedFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	return full, f.report(err)
}

func (f *watchedFile) Sync() error     { return f.report(f.File.Sync()) }
func (f *watchedFile) SyncData() error { return f.report(f.File.SyncData()) }
func (f *watchedFile) Close() error    { return f.report(f.File.Close()) }

// reserveStep is how much of a log is reserved ahead of its writes, which makes their syncs faster.
const reserveStep = 4 << 20

// Preallocate puts the work off. Pebble would take a memtable's worth of disk for even an idle store.
func (f *watchedFile) Preallocate(_, _ int64) error {
	f.reserving = true
	return nil
}

func (f *watchedFile) reserve(bytes int) {
	for f.written += int64(bytes); f.reserving && f.reserved < f.written; f.reserved += reserveStep {
		_ = f.File.Preallocate(f.reserved, reserveStep) // the write finds out whether there is room
	}
}
