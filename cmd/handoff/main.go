// Command handoff checks the specs of four cluster protocols, checks their implementation against
// them, and judges recorded histories.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
)

func main() { os.Exit(run()) }

func run() int {
	// The first signal ends the check as unknown, and a second one ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	a := &app{out: os.Stdout, worst: checker.OK}
	if err := a.root().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "handoff:", report.EscapeLines(strings.TrimSpace(err.Error())))
		if f, special := errors.AsType[failure](err); special {
			return f.verdict.ExitStatus()
		}
		a.note(checker.Result{Verdict: checker.Error})
	}
	return a.worst.ExitStatus()
}

// failure is an error with another exit status than that of an error.
type failure struct {
	error
	verdict checker.Verdict
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "handoff",
		Short: "Check the protocols where clusters lose data: their specs, their code and their histories",
		Long: `Check the protocols where clusters lose data: their specs, their code and their histories.

Exit status: 0 ok, 1 violation, 2 error or wrong usage, 3 unknown. Only 0 is a pass.`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		a.verifyCommand(),
		a.checkCommand(),
		a.exploreCommand(),
		a.replayCommand(),
		a.bugsCommand(),
		a.guardsCommand(),
		a.docsCommand(),
		a.clusterCommand(),
	)
	return root
}
