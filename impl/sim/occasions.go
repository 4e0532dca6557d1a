package sim

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
)

// trip takes the first waiting step whose occasion has come, in the turn of the process that caused it.
func (w *world) trip(came func(occasion string) bool) {
	if at := slices.IndexFunc(w.waiting, func(step Step) bool { return came(step.On) }); at >= 0 {
		step := w.waiting[at]
		w.waiting = slices.Delete(w.waiting, at, at+1)
		w.take(step, []*process{w.running})
	}
}

// historyWatch is the world as the writer of its history.
type historyWatch world

func (h *historyWatch) Write(lines []byte) (int, error) {
	w := (*world)(h)
	if !bytes.HasPrefix(lines, []byte(`{"node":`)) {
		return w.options.History.Write(lines)
	}
	for line := range bytes.Lines(lines) {
		_, action, _ := bytes.Cut(line, []byte(`"action":"`))
		action, _, _ = bytes.Cut(action, []byte(`"`))
		w.trip(func(occasion string) bool { return occasion == string(action) })
	}
	if w.stalls {
		return len(lines), nil
	}
	return w.options.History.Write(lines)
}

// logWatch is the handler of a member's log.
type logWatch struct {
	world *world
	name  string
}

func (l logWatch) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo || l.world.options.Log != nil
}

func (l logWatch) Handle(_ context.Context, record slog.Record) error {
	if l.world.options.Log != nil {
		var attributes []slog.Attr
		record.Attrs(func(a slog.Attr) bool { attributes = append(attributes, a); return true })
		l.world.log("%s: %s %v", l.name, record.Message, attributes)
	}
	l.world.trip(func(occasion string) bool { return occasion == record.Message && record.Level >= slog.LevelInfo })
	return nil
}

// Members use neither of these.
func (l logWatch) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l logWatch) WithGroup(string) slog.Handler      { return l }
