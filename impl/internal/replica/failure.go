package replica

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
)

// fatal is the panic that carries a failure out through Raft, which has no other way to stop.
type fatal struct{ err error }

func must(err error) {
	if err != nil {
		panic(fatal{err})
	}
}

// catch, deferred, turns a fatal panic into the failure that every later Flush returns.
func (r *Replica) catch(result *error) {
	switch cause := recover().(type) {
	case nil:
	case fatal:
		// A failed read looks like missing data, so the store knows the cause best.
		r.stop(fmt.Errorf("member %s of %s: %w", r.config.Name, r.config.Group, cmp.Or(r.store.Err(), cause.err)))
		if result != nil {
			*result = r.failure
		}
	default:
		panic(cause)
	}
}

// raftLogger passes Raft's messages to slog. They name members by ID, so they are for debugging.
type raftLogger struct{ logger *slog.Logger }

func (l raftLogger) Infof(format string, args ...any) {
	if l.logger.Enabled(context.Background(), slog.LevelDebug) {
		l.logger.Debug("raft", "detail", fmt.Sprintf(format, args...))
	}
}

func (raftLogger) Panicf(format string, args ...any) { must(fmt.Errorf("raft: "+format, args...)) }

func (raftLogger) Debug(...any)                          {}
func (raftLogger) Debugf(string, ...any)                 {}
func (l raftLogger) Info(args ...any)                    { l.Infof("%s", fmt.Sprint(args...)) }
func (l raftLogger) Warning(args ...any)                 { l.Info(args...) }
func (l raftLogger) Warningf(format string, args ...any) { l.Infof(format, args...) }
func (l raftLogger) Error(args ...any)                   { l.Info(args...) }
func (l raftLogger) Errorf(format string, args ...any)   { l.Infof(format, args...) }
func (l raftLogger) Fatal(args ...any)                   { l.Panic(args...) }
func (l raftLogger) Fatalf(format string, args ...any)   { l.Panicf(format, args...) }
func (l raftLogger) Panic(args ...any)                   { l.Panicf("%s", fmt.Sprint(args...)) }
