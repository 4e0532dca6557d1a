package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func TestOpenRefuses(t *testing.T) {
	write := func(name, content string) func(string) {
		return func(dir string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)) }
	}
	for want, prepare := range map[error]func(dir string){
		ErrNewerFormat: write(labelFile, `{"format": 2, "owner": {"new": "shape"}}`),
		ErrForeign:     write("notes.txt", ""),
		ErrOtherOwner:  func(dir string) { check(t, mustOpen(t, Options{Dir: dir, Owner: "other"}).Close()) },
		ErrLocked: func(dir string) {
			d := mustOpen(t, Options{Dir: dir, Owner: "me"})
			t.Cleanup(func() { check(t, d.Close()) })
		},
	} {
		dir := t.TempDir()
		prepare(dir)
		before, _ := os.ReadDir(dir)
		_, err := Open(Options{Dir: dir, Owner: "me"})
		if after, _ := os.ReadDir(dir); !errors.Is(err, want) || !strings.Contains(err.Error(), dir) || len(after) != len(before) {
			t.Errorf("got %v and files %v, want %v", err, after, want)
		}
	}
}

func TestFolderIsPrivateAndReopens(t *testing.T) {
	options := Options{Dir: filepath.Join(t.TempDir(), "cluster", "a"), Owner: "me"}
	d := mustOpen(t, options)
	set(d, "a", "1")
	check(t, errors.Join(d.Commit(false), d.Close(), os.Chmod(options.Dir, 0o755)))
	d = mustOpen(t, options)
	defer d.Close()
	wantPairs(t, d, "a=1")
	if info, err := os.Stat(options.Dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info.Mode(), err)
	}
}

// failing returns a file system on which chosen operations fail once the toggle is on.
func failing(fs vfs.FS, chosen func(errorfs.Op) bool) (vfs.FS, *errorfs.Toggle) {
	toggle := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		if chosen(op) {
			return syscall.ENOSPC
		}
		return nil
	})}
	return injecting{errorfs.Wrap(fs, toggle)}, toggle
}

// injecting mends errorfs, which injects nothing into a log that Pebble reuses.
type injecting struct{ *errorfs.FS }

func (fs injecting) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := fs.Rename(from, to); err != nil {
		return nil, err
	}
	return fs.OpenReadWrite(to, category)
}

func isWrite(op errorfs.Op) bool { return op.Kind.ReadOrWrite() == errorfs.OpIsWrite }

func TestFullDiskFailsCommitAndLosesNothingSynced(t *testing.T) {
	mem := vfs.NewCrashableMem()
	fs, full := failing(mem, isWrite)
	d := mustOpen(t, Options{fs: fs, Fatal: func(error) {}})
	set(d, "a", "1")
	check(t, d.Commit(true))
	full.On()
	set(d, "b", "2")
	for _, err := range []error{d.Commit(true), d.Commit(false), d.Close()} {
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("got %v", err)
		}
	}
	if _, err := Open(Options{Dir: "/b", fs: fs}); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("Open gave %v", err)
	}
	d = mustOpen(t, Options{fs: mem.CrashClone(vfs.CrashCloneCfg{})})
	wantPairs(t, d, "a=1")
	check(t, d.Close())
}

func TestFailureToStartANewLogIsFatal(t *testing.T) {
	fs, full := failing(vfs.NewMem(), func(op errorfs.Op) bool { return op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpRename })
	fatal := make(chan error)
	d := mustOpen(t, Options{fs: fs, Fatal: func(err error) {
		fatal <- err
		select {} // as if the process had ended
	}})
	full.On()
	go func() {
		d.Set([]byte("a"), make([]byte, 1<<20))
		fatal <- d.Commit(false)
	}()
	if err := <-fatal; !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestFailedBackgroundWriteIsFatal(t *testing.T) {
	fs, full := failing(vfs.NewMem(), func(op errorfs.Op) bool { return strings.HasSuffix(op.Path, ".sst") })
	fatal := make(chan error, 1)
	d := mustOpen(t, Options{fs: fs, Fatal: func(err error) { fatal <- err }})
	set(d, "a", "1")
	check(t, d.Commit(true))
	full.On()
	_, err := d.db.AsyncFlush()
	check(t, err)
	if err := <-fatal; !errors.Is(err, syscall.ENOSPC) || d.Commit(true) == nil {
		t.Errorf("got %v, and then %v", err, d.Err())
	}
	full.Off()
	check(t, d.db.Close())
}

func TestFailedReadBlocksCommit(t *testing.T) {
	for name, read := range map[string]func(*Disk){
		"get":  func(d *Disk) { d.Get([]byte("a")) },
		"scan": func(d *Disk) { scan(d, nil, nil) },
		"view": func(d *Disk) { view := d.View(); scan(view, nil, nil); view.Close() },
	} {
		fs, broken := failing(vfs.NewMem(), func(op errorfs.Op) bool { return op.Kind == errorfs.OpFileReadAt })
		d := mustOpen(t, Options{fs: fs, Fatal: func(error) {}})
		set(d, "a", "1")
		check(t, errors.Join(d.Commit(true), d.db.Flush()))
		broken.On()
		read(d)
		broken.Off()
		if set(d, "b", "2"); d.Commit(true) == nil {
			t.Errorf("a write was committed after a failed %s", name)
		}
		_ = d.Close() // it may repeat the failure
	}
}

func BenchmarkGetWithPendingWrites(b *testing.B) {
	for _, pending := range []int{100, 100_000} {
		b.Run(fmt.Sprint(pending), func(b *testing.B) {
			d := mustOpen(b, Options{fs: vfs.NewMem()})
			defer d.Close()
			d.DeleteRange([]byte("x"), []byte("y"))
			for i := range pending {
				set(d, fmt.Sprint(i), "value")
			}
			for b.Loop() {
				set(d, "7", "other")
				d.Get([]byte("50"))
			}
		})
	}
}
