package cli

import (
	"bytes"
	"io"
	"os"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
)

// App is one run of a program: the flags that its commands share, and the results so far.
//
// A command that checks something calls [App.CheckFlags] when it is made. When it runs, it keeps to
// Limits, shows [App.Progress], and hands each result to [App.Print]. The exit status and the page
// of --report follow from those results.
type App struct {
	Out    io.Writer
	JSON   bool           // set by --json
	Limits checker.Limits // set by --timeout and --memory

	program Program
	errors  io.Writer
	worst   checker.Verdict
	page    pageFile
	results []checker.Result // for the page
}

// Print writes a result as the flags ask, and notes it.
func (a *App) Print(result checker.Result) error {
	if a.Note(result); a.JSON {
		return report.JSON(a.Out, result)
	}
	return a.WriteText(report.Text(result))
}

// Note counts a result toward the exit status and the page, for a command that prints it in its own way.
func (a *App) Note(result checker.Result) {
	if a.count(result.Verdict); a.page != "" {
		a.results = append(a.results, result)
	}
}

func (a *App) count(verdict checker.Verdict) {
	a.worst = checker.Worst(checker.Result{Verdict: a.worst}, checker.Result{Verdict: verdict})
}

// WriteText writes text to Out as it is.
func (a *App) WriteText(text string) error {
	_, err := io.WriteString(a.Out, text)
	return err
}

// Command returns a command line that runs this program with some arguments, for a result's Replay.
func (a *App) Command(args ...string) string {
	return report.Command(append([]string{a.program.Name}, args...)...)
}

func (a *App) writePage(title string) error {
	if len(a.results) == 0 {
		return nil
	}
	var page bytes.Buffer
	if err := report.Page(&page, title, a.results...); err != nil {
		return err
	}
	return os.WriteFile(string(a.page), page.Bytes(), 0o666)
}

// Fail returns an error that ends the program with the exit status of a verdict.
func Fail(verdict checker.Verdict, err error) error { return failure{err, verdict} }

type failure struct {
	error
	verdict checker.Verdict
}
