package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Format is the version of the data folders that this program writes.
const Format = 1

// The reasons for which Open refuses a folder.
var (
	ErrNewerFormat = errors.New("it was written by a newer version of handoff")
	ErrLocked      = errors.New("another process is using it")
	ErrOtherOwner  = errors.New("it belongs to another member or cluster")
	ErrForeign     = errors.New("it is not empty and is not a handoff data folder")
)

const (
	labelFile = "handoff.json"
	draftFile = labelFile + ".new"
	lockFile  = "handoff.lock"
	storeDir  = "store"
)

// label says whose a data folder is.
type label struct {
	Format int    `json:"format"`
	Owner  string `json:"owner"`
}

type folder struct {
	fs   vfs.FS
	path string
}

func (f folder) file(name string) string { return f.fs.PathJoin(f.path, name) }

// claim locks the folder for its owner, and labels it if it is new. It leaves a folder that it
// refuses as it was.
func (f folder) claim(owner string) (io.Closer, error) {
	if err := f.create(); err != nil {
		return nil, err
	}
	if _, err := f.inspect(owner); err != nil {
		return nil, err
	}
	lock, err := f.fs.Lock(f.file(lockFile))
	if _, cannotOpen := errors.AsType[*fs.PathError](err); cannotOpen {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrLocked, err)
	}
	labelled, err := f.inspect(owner) // again, for a rival may have come and gone
	if err == nil && !labelled {
		err = f.writeLabel(label{Format, owner})
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// create makes the folder and any missing parents durably.
func (f folder) create() error {
	parent := folder{f.fs, f.fs.PathDir(f.path)}
	if _, err := f.fs.Stat(f.path); !errors.Is(err, fs.ErrNotExist) || parent.path == f.path {
		return err
	}
	if err := parent.create(); err != nil {
		return err
	}
	if err := f.fs.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	return parent.sync()
}

// inspect returns an error unless the folder is unused or the owner's.
func (f folder) inspect(owner string) (labelled bool, err error) {
	names, err := f.fs.List(f.path)
	if err != nil {
		return false, err
	}
	if slices.Contains(names, labelFile) {
		return true, f.checkLabel(owner)
	}
	slices.Sort(names)
	for _, name := range names {
		if name != lockFile && name != draftFile && name != "lost+found" {
			return false, fmt.Errorf("%w: it holds %q", ErrForeign, name)
		}
	}
	return false, nil
}

func (f folder) checkLabel(owner string) error {
	file, err := f.fs.Open(f.file(labelFile))
	if err != nil {
		return err
	}
	defer file.Close()
	var found label
	switch err := json.NewDecoder(file).Decode(&found); {
	case found.Format > Format:
		return fmt.Errorf("%w: its format is %d, and this program reads up to %d", ErrNewerFormat, found.Format, Format)
	case err != nil:
		return fmt.Errorf("%s is damaged: %w", labelFile, err)
	case found.Format < 1:
		return fmt.Errorf("%w: %s gives no format", ErrForeign, labelFile)
	case found.Owner != owner:
		return fmt.Errorf("%w: its owner is %q, not %q", ErrOtherOwner, found.Owner, owner)
	}
	return nil
}

func (f folder) writeLabel(l label) error {
	file, err := f.fs.Create(f.file(draftFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(l), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := f.fs.Rename(f.file(draftFile), f.file(labelFile)); err != nil {
		return err
	}
	return f.sync()
}

func (f folder) sync() error {
	dir, err := f.fs.OpenDir(f.path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
