package storage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Options say which folder to open, and for whom.
type Options struct {
	Dir string
	// Owner identifies the cluster and the member. A folder only ever opens for its first owner.
	Owner string
	// Logger defaults to slog's.
	Logger *slog.Logger
	// Fatal is called, at most once and from any goroutine, when the disk fails a write or
	// stalls for a minute. It should end the process: if it returns, Commit fails from then on, but a
	// call under way may block and Pebble may panic. The default logs and exits with status 1.
	Fatal func(error)

	fs vfs.FS // for tests
}

// Disk is a Store in a data folder, kept by Pebble.
type Disk struct {
	diskReader
	options  Options
	lock     io.Closer
	db       *pebble.DB
	batch    *pebble.Batch
	cache    valueCache
	unsynced bool
	wedged   atomic.Bool // Pebble failed in a way that leaves it unsafe to close
	opened   atomic.Bool
	alarmed  atomic.Bool
	failure  atomic.Pointer[error]
}

// Open opens a data folder, or creates it. Only its user may enter it.
func Open(options Options) (*Disk, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	d := &Disk{options: options}
	if err := d.open(); err != nil {
		return nil, fmt.Errorf("cannot use the data folder %s: %w", options.Dir, err)
	}
	return d, nil
}

func (d *Disk) open() (err error) {
	home := folder{cmp.Or(d.options.fs, vfs.Default), d.options.Dir}
	if d.lock, err = home.claim(d.options.Owner); err != nil {
		return err
	}
	if d.options.fs == nil {
		err = os.Chmod(home.path, 0o700)
	}
	if err == nil {
		d.db, err = openPebble(home.file(storeDir), d.pebbleOptions())
	}
	if err != nil {
		return errors.Join(err, d.lock.Close())
	}
	d.batch = d.db.NewIndexedBatch()
	d.diskReader = diskReader{d.batch, d}
	d.opened.Store(true)
	return nil
}

// Get implements [Reader].
func (d *Disk) Get(key []byte) ([]byte, bool) {
	if value, found := d.cache.get(key); found && d.Err() == nil {
		return value, true
	}
	value, found := d.diskReader.Get(key)
	if found {
		d.cache.add(key, value)
	}
	return value, found
}

// Set implements [Store].
func (d *Disk) Set(key, value []byte) {
	if d.cache.drop(key); d.Err() == nil {
		d.fail(d.batch.Set(key, value, nil))
	}
}

// Delete implements [Store].
func (d *Disk) Delete(key []byte) {
	if d.cache.drop(key); d.Err() == nil {
		d.fail(d.batch.Delete(key, nil))
	}
}

// DeleteRange implements [Store].
func (d *Disk) DeleteRange(from, to []byte) {
	if to == nil {
		d.fail(errNoEnd)
	}
	if d.Err() == nil && bytes.Compare(from, to) < 0 {
		d.cache.dropRange(to)
		d.fail(d.batch.DeleteRange(from, to, nil))
	}
}

// Commit implements [Store].
func (d *Disk) Commit(sync bool) error {
	if d.Err() == nil && (!d.batch.Empty() || sync && d.unsynced) {
		if err := d.write(sync); err != nil {
			d.wedged.Store(true)
			d.fail(err)
		}
	}
	return d.Err()
}

func (d *Disk) write(sync bool) (err error) {
	defer func() { // Pebble panics when it cannot write its log
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				err = fmt.Errorf("%v", cause)
			}
		}
	}()
	if d.batch.Empty() { // Pebble would skip it, and the sync too
		err = d.batch.LogData(nil, nil)
	}
	if err := cmp.Or(err, d.db.Apply(d.batch, &pebble.WriteOptions{Sync: sync})); err != nil {
		return err
	}
	err = d.batch.Close()
	d.batch, d.unsynced = d.db.NewIndexedBatch(), !sync
	d.source = d.batch
	return err
}

// View implements [Store].
func (d *Disk) View() View {
	if d.Err() != nil {
		return &diskView{diskReader{store: d}}
	}
	return &diskView{diskReader{d.db.NewSnapshot(), d}}
}

// Close implements [Store]. After a failed write, the folder stays locked until the process ends.
func (d *Disk) Close() error {
	if d.cache.clear(); d.wedged.Load() {
		return d.Err()
	}
	if d.db == nil {
		return nil
	}
	err := errors.Join(d.batch.Close(), d.db.Close(), d.lock.Close())
	d.db = nil
	d.failure.CompareAndSwap(nil, new(ErrClosed))
	return err
}

// fail remembers err if it is the first failure.
func (d *Disk) fail(err error) {
	if err != nil {
		d.failure.CompareAndSwap(nil, new(fmt.Errorf("the data folder %s failed: %w", d.options.Dir, err)))
	}
}

func (d *Disk) checkWrite(err error) error {
	if err != nil && d.opened.Load() {
		d.alarm(err)
	}
	return err
}

// alarm reports a failure that Pebble cannot go on from.
func (d *Disk) alarm(err error) {
	d.wedged.Store(true)
	d.fail(err)
	switch {
	case d.alarmed.Swap(true):
	case d.options.Fatal != nil:
		d.options.Fatal(d.Err())
	default:
		d.options.Logger.Error("stopping", "error", d.Err())
		os.Exit(1)
	}
}

// Err implements [Reader].
func (d *Disk) Err() error {
	if failure := d.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
