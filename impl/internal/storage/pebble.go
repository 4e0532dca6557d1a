package storage

import (
	"errors"
	"fmt"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

const (
	memTableBytes = 16 << 20
	// cacheBytes covers the memtables too, which Pebble charges to its cache.
	cacheBytes = 128 << 20
	// maxStall is how long one disk operation may take before the disk counts as failed.
	maxStall = time.Minute
)

// openPebble flushes, to start another log. A new store's first log is in Pebble's oldest format, in
// which damage looks like the end of the log, and all that follows it is dropped in silence.
func openPebble(path string, options *pebble.Options) (*pebble.DB, error) {
	db, err := pebble.Open(path, options)
	if err != nil {
		return nil, err
	}
	if err := db.Flush(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (d *Disk) pebbleOptions() *pebble.Options {
	options := &pebble.Options{
		FS:                 d.options.fs,
		FormatMajorVersion: pebble.FormatValueSeparation,
		CacheSize:          cacheBytes,
		MemTableSize:       memTableBytes,
		// Leave room for bursts, such as a snapshot, before writes stall.
		MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold:       48,
		// Keys are scattered, so each flush overlaps a whole level. Let eight gather before it is rewritten.
		L0CompactionThreshold: 16,
		// Free the space of a compacted log or a moved shard even if the store then falls idle.
		FlushDelayDeleteRange: 10 * time.Second,
		Logger:                pebbleLogger{d},
		EventListener: &pebble.EventListener{
			// Pebble would retry for ever, and stall writes meanwhile.
			BackgroundError: d.alarm,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { d.fail(info.Details) },
			DiskSlow:        d.slow,
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // later levels inherit it
	options.WithFSDefaults()                                // which times each write
	options.FS = watchedFS{options.FS, d.checkWrite}
	return options
}

func (d *Disk) slow(info pebble.DiskSlowInfo) {
	d.options.Logger.Warn("the disk is slow", "file", info.Path, "waited", info.Duration)
	if info.Duration > maxStall {
		d.alarm(fmt.Errorf("the disk has not answered for %s", info.Duration.Round(time.Second)))
	}
}

// pebbleLogger passes Pebble's messages to slog.
type pebbleLogger struct{ store *Disk }

func (l pebbleLogger) Infof(format string, args ...any) {
	l.store.options.Logger.Debug("pebble", "detail", fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.store.options.Logger.Error("pebble", "detail", fmt.Sprintf(format, args...))
}

// Fatalf must not return.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.store.alarm(fmt.Errorf(format, args...))
	panic(l.store.Err())
}
