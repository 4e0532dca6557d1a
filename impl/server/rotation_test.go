package server_test

import (
	"bytes"
	"errors"
	"log/slog"
	"testing"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/server"
)

// reloads is a log that signals each time that a member switches to a new credential.
type reloads chan struct{}

func (r reloads) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("loaded a new credential")) {
		r <- struct{}{}
	}
	return len(line), nil
}

func TestOnlyAClientThatReloadsOutlivesARotation(t *testing.T) {
	loaded := make(reloads, 16)
	e := start(t, t.TempDir(), small, server.Options{Logger: slog.New(slog.NewTextHandler(loaded, nil))})
	table, stale := e.table("t"), e.connect(folder.Client)
	for range 3 {
		_, err := e.Folder.Rotate()
		e.check(err)
		renewed, err := e.Folder.Credential(folder.Admin)
		e.check(err)
		e.check(e.admin.Reload(renewed))
		for range e.Members {
			select {
			case <-loaded:
			case <-e.ctx.Done():
				t.Fatal("a member never loaded its new credential")
			}
		}
		e.check(table.Append(e.ctx, "steps", []byte("x")))
	}
	if steps, err := table.Get(e.ctx, "steps"); string(steps) != "xxx" {
		t.Errorf("got %q (%v), want a write from each step", steps, err)
	}
	if _, err := stale.Status(e.ctx); !errors.Is(err, api.ErrDenied) {
		t.Errorf("a client with the old credential got %v, want it denied", err)
	}
}
