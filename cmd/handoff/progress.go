package main

import (
	"fmt"
	"os"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/handoff-protocols/handoff/checker/explore"
)

// showProgress shows how far an exploration has come, if standard error is a terminal. It returns
// the options that feed the display, and a function that erases it.
func showProgress(subject string, options explore.Options) (explore.Options, func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return options, func() {}
	}
	var latest atomic.Pointer[explore.Progress]
	options.Progress = func(p explore.Progress) { latest.Store(&p) }
	counts := func(decor.Statistics) string {
		if p := latest.Load(); p != nil {
			return fmt.Sprintf(" %s: %s states, depth %d, ", subject, humanize.Comma(p.States), p.Depth)
		}
		return " " + subject + ": "
	}
	display := mpb.New(mpb.WithOutput(os.Stderr))
	spinner := display.AddSpinner(0, mpb.BarWidth(1), mpb.AppendDecorators(decor.Any(counts), decor.Elapsed(decor.ET_STYLE_GO)))
	return options, func() {
		spinner.Abort(true)
		display.Wait()
	}
}
