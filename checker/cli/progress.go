package cli

import (
	"fmt"
	"os"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/report"
)

// Progress shows a line of progress, if standard error is a terminal. Any goroutine may call show,
// and done erases the line.
func (a *App) Progress() (show func(line string), done func()) {
	if file, isFile := a.errors.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) {
		return func(string) {}, func() {}
	}
	var latest atomic.Pointer[string]
	latest.Store(new(string))
	text := decor.Any(func(decor.Statistics) string { return " " + report.Escape(*latest.Load()) + "  " })
	display := mpb.New(mpb.WithOutput(a.errors))
	bar := display.AddSpinner(0, mpb.BarWidth(1), mpb.AppendDecorators(text, decor.Elapsed(decor.ET_STYLE_GO)))
	return func(line string) { latest.Store(&line) }, func() {
		bar.Abort(true)
		display.Wait()
	}
}

// showProgress returns options that show how far an exploration has come, and the function that erases that.
func (a *App) showProgress(subject string, options explore.Options) (explore.Options, func()) {
	show, done := a.Progress()
	show(subject)
	options.Progress = func(p explore.Progress) {
		if p.Walks > 0 {
			show(fmt.Sprintf("%s: %s walks", subject, humanize.Comma(p.Walks)))
		} else {
			show(fmt.Sprintf("%s: %s states, depth %d", subject, humanize.Comma(p.States), p.Depth))
		}
	}
	return options, done
}
