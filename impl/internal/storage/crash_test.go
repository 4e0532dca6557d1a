package storage

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// A ledger is a run of commits, each of which replaces all that the one before it wrote. A store
// that has recovered must hold exactly one of them, and none older than the last that was synced.
type ledger struct {
	synced  atomic.Int64
	crashes atomic.Uint64
}

const ledgerCommits = 12

// pagesOf returns the pairs of one commit. They span several blocks of a file, so it can be torn.
func pagesOf(commit int) (pairs []string) {
	for page := range 3 {
		pairs = append(pairs, fmt.Sprintf("%d/%d=%s", commit, page, strings.Repeat("x", 3000)))
	}
	return pairs
}

// write makes the commits until one fails. Some are synced, some are synced only by an empty commit,
// and some go on into tables.
func (l *ledger) write(d *Disk) error {
	for commit := 1; commit <= ledgerCommits; commit++ {
		d.DeleteRange([]byte("0"), []byte(":"))
		for _, pair := range pagesOf(commit) {
			key, value, _ := strings.Cut(pair, "=")
			set(d, key, value)
		}
		if err := errors.Join(d.Commit(commit%3 == 0), d.Commit(commit%3 == 1)); err != nil {
			return err
		}
		if commit%3 != 2 {
			l.synced.Store(int64(commit))
		}
		if commit%5 == 0 {
			if err := d.db.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// wreck is a disk after a crash, and the last commit that was known to be synced before it.
type wreck struct {
	fs     *vfs.MemFS
	synced int64
	when   string
}

func (l *ledger) crash(fs *vfs.MemFS, survivingPercent int, when string) wreck {
	synced, random := l.synced.Load(), rand.New(rand.NewPCG(l.crashes.Add(1), 0))
	return wreck{fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: survivingPercent, RNG: random}), synced, when}
}

func (w wreck) recover(t *testing.T) {
	t.Helper()
	d, err := Open(Options{Dir: "/data/a", fs: w.fs, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatalf("after a crash %s: %v", w.when, err)
	}
	defer func() { check(t, d.Close()) }()
	pairs := scan(d, nil, nil)
	if len(pairs) == 0 && w.synced == 0 {
		return
	}
	first, _, _ := strings.Cut(strings.Join(pairs, ""), "/")
	if commit, _ := strconv.Atoi(first); int64(commit) < w.synced || !slices.Equal(pairs, pagesOf(commit)) {
		t.Fatalf("after a crash %s, with commit %d synced, the store holds %.8q", w.when, w.synced, pairs)
	}
}

// wrecksOf returns what crashes would leave before each of the writes that use makes.
func (l *ledger) wrecksOf(fs *vfs.MemFS, use func(vfs.FS), survivingPercents ...int) (wrecks []wreck) {
	var mu sync.Mutex
	watched, watching := failing(fs, func(op errorfs.Op) bool {
		mu.Lock()
		defer mu.Unlock()
		for _, percent := range survivingPercents {
			if isWrite(op) {
				wrecks = append(wrecks, l.crash(fs, percent, fmt.Sprintf("at %+v that kept %d%% of what was not synced", op, percent)))
			}
		}
		return false
	})
	watching.On()
	use(watched)
	return wrecks
}

func TestCrashAtEveryWrite(t *testing.T) {
	var l ledger
	wrecks := l.wrecksOf(vfs.NewCrashableMem(), func(fs vfs.FS) {
		d := mustOpen(t, Options{fs: fs})
		check(t, errors.Join(l.write(d), d.Close()))
	}, 0, 50, 100)
	if len(wrecks) < 3*ledgerCommits || wrecks[0].synced != 0 || wrecks[len(wrecks)-1].synced != ledgerCommits {
		t.Fatalf("the %d crashes do not span the run: the last is %s", len(wrecks), wrecks[len(wrecks)-1].when)
	}
	for _, w := range wrecks {
		w.recover(t)
	}
}

func TestCrashAtEveryWriteOfARecovery(t *testing.T) {
	var l ledger
	fs := vfs.NewCrashableMem()
	d := mustOpen(t, Options{fs: fs})
	check(t, l.write(d))
	first := l.crash(fs, 50, "at the end")
	check(t, d.Close())
	for _, w := range l.wrecksOf(first.fs, func(fs vfs.FS) { check(t, mustOpen(t, Options{fs: fs}).Close()) }, 0, 50, 50, 50, 50) {
		w.recover(t)
	}
}

// One write fails and later ones would succeed, which is how a failed sync loses data in silence.
func TestFailureOfEachWriteStopsTheStore(t *testing.T) {
	for n := int64(1); ; n++ {
		var l ledger
		var writes atomic.Int64
		mem, stopped := vfs.NewCrashableMem(), make(chan error, 2)
		fs, broken := failing(mem, func(op errorfs.Op) bool { return carriesData(op) && writes.Add(1) == n })
		d := mustOpen(t, Options{fs: fs, Fatal: func(err error) {
			stopped <- err
			select {} // as if the process had ended
		}})
		broken.On()
		go func() { stopped <- l.write(d) }()
		err := <-stopped
		if err == nil && n > ledgerCommits {
			return // the run has fewer writes than n, or that one is a compaction's
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("write %d failed, and the store gave %v", n, err)
		}
		l.crash(mem, 0, fmt.Sprint("that followed the failure of write ", n)).recover(t)
	}
}

func carriesData(op errorfs.Op) bool {
	return slices.Contains([]errorfs.OpKind{errorfs.OpCreate, errorfs.OpFileWrite, errorfs.OpFileSync, errorfs.OpFileSyncData}, op.Kind)
}

func TestDamageIsAnErrorAndNeverOtherData(t *testing.T) {
	for _, ending := range []string{".log", ".sst"} {
		fs := vfs.NewMem()
		d := mustOpen(t, Options{fs: fs})
		for i := range 100 {
			set(d, fmt.Sprint(i), strings.Repeat(fmt.Sprint(i), 1000))
			check(t, d.Commit(true))
		}
		if ending == ".sst" {
			check(t, d.db.Flush())
		}
		check(t, d.Close())
		flipABit(t, fs, ending)

		d, err := Open(Options{Dir: "/data/a", fs: fs, Logger: slog.New(slog.DiscardHandler), Fatal: func(error) {}})
		if err == nil {
			scan(d, nil, nil)
			err = d.Err()
			_ = d.Close() // it may repeat the failure
		}
		if err == nil || !strings.Contains(err.Error(), "/data/a") {
			t.Errorf("a damaged %s file gave %v", ending, err)
		}
	}
}

// flipABit damages every file with that ending, near its start.
func flipABit(t *testing.T, fs vfs.FS, ending string) {
	names, err := fs.List("/data/a/store")
	check(t, err)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ending) }) {
		file, err := fs.OpenReadWrite("/data/a/store/"+name, vfs.WriteCategoryUnspecified)
		check(t, err)
		content, err := io.ReadAll(file)
		check(t, err)
		if len(content) > 100 {
			_, err = file.WriteAt([]byte{content[100] ^ 1}, 100)
		}
		check(t, errors.Join(err, file.Close()))
	}
}

func TestStalledDiskIsFatalAfterAMinute(t *testing.T) {
	for stall, fatal := range map[time.Duration]bool{maxStall - 5*time.Second: false, maxStall + 5*time.Second: true} {
		synctest.Test(t, func(t *testing.T) {
			fs, stalled := failing(vfs.NewMem(), func(op errorfs.Op) bool {
				if op.Kind == errorfs.OpFileSyncData {
					time.Sleep(stall)
				}
				return false
			})
			var alarm atomic.Value
			d := mustOpen(t, Options{fs: fs, Fatal: func(err error) { alarm.Store(err) }})
			stalled.On()
			set(d, "a", "1")
			err := d.Commit(true)
			if (err != nil) != fatal || strings.Contains(fmt.Sprint(alarm.Load()), "has not answered for 1m") != fatal {
				t.Errorf("a stall of %v raised %v, and Commit gave %v", stall, alarm.Load(), err)
			}
			stalled.Off()
			check(t, d.db.Close())
		})
	}
}
