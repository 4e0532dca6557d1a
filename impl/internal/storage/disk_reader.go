package storage

import (
	"bytes"
	"errors"
	"iter"

	"github.com/cockroachdb/pebble/v2"
)

type diskReader struct {
	source pebble.Reader
	store  *Disk
}

// Get implements [Reader].
func (r *diskReader) Get(key []byte) ([]byte, bool) {
	if r.Err() != nil {
		return nil, false
	}
	value, closer, err := r.source.Get(key)
	if err != nil {
		if !errors.Is(err, pebble.ErrNotFound) {
			r.store.fail(err)
		}
		return nil, false
	}
	value = bytes.Clone(value)
	r.store.fail(closer.Close())
	return value, true
}

// Scan implements [Reader].
func (r *diskReader) Scan(from, to []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if r.Err() != nil || to != nil && bytes.Compare(from, to) >= 0 {
			return
		}
		if len(from) == 0 {
			from = nil // under the race detector, Pebble panics on an empty bound
		}
		it, err := r.source.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
		if err != nil {
			r.store.fail(err)
			return
		}
		defer func() { r.store.fail(it.Close()) }()
		for it.First(); it.Valid(); it.Next() {
			value, err := it.ValueAndErr()
			r.store.fail(err)
			if err != nil || !yield(it.Key(), value) {
				return
			}
		}
	}
}

// Err implements [Reader].
func (r *diskReader) Err() error { return r.store.Err() }

type diskView struct{ diskReader }

func (v *diskView) Close() {
	if v.source != nil && v.store.db != nil && !v.store.wedged.Load() {
		v.store.fail(v.source.Close())
	}
	v.source = nil
}
