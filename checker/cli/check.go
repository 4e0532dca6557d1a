package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
)

// exploration holds the flags of a command that explores.
type exploration struct {
	*App
	set     map[string]int
	options explore.Options

	symmetry, coverage bool
	history            string
}

func (e *exploration) workerFlags(cmd *cobra.Command) {
	e.CheckFlags(cmd)
	cmd.Flags().IntVar(&e.options.Workers, "workers", 0, "goroutines that search (default one for each processor)")
}

func (e *exploration) boundFlags(cmd *cobra.Command) {
	e.workerFlags(cmd)
	cmd.Flags().StringToIntVar(&e.set, "set", nil, "change a bound, as `name=value`")
	cmd.Flags().Lookup("set").DefValue = ""
}

// searchFlags adds the flags of a command that runs one exploration.
func (e *exploration) searchFlags(cmd *cobra.Command) {
	e.boundFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&e.options.AllowUnreached, "allow-unreached", false, "pass even if the bounds leave an action or a situation unreached")
	flags.BoolVar(&e.coverage, "coverage", false, "count how often each action is taken and each guard refuses")
	flags.BoolVar(&e.options.Exact, "exact", false, "compare whole states rather than fingerprints, which takes more time and memory")
	flags.IntVar(&e.options.Walks, "walks", 0, "take `N` random walks instead of visiting every state; this never passes")
	flags.IntVar(&e.options.WalkSteps, "walk-steps", explore.DefaultWalkSteps, "the most steps in a walk")
	flags.Uint64Var(&e.options.Seed, "seed", 0, "seed of the walks")
	flags.StringVar(&e.history, "history", "", "save a counterexample to `FILE`, for replay")
}

// finish prints the result of one exploration, and saves its trace if that was asked for.
func (e *exploration) finish(result checker.Result, save func(io.Writer) error) error {
	err := e.Print(result)
	if err == nil && e.coverage && !e.JSON {
		err = e.WriteText(report.Coverage(result.Coverage))
	}
	if err != nil || e.history == "" || len(result.Trace) == 0 {
		return err
	}
	var history bytes.Buffer
	if err := save(&history); err != nil {
		return err
	}
	return os.WriteFile(e.history, history.Bytes(), 0o666)
}

// start returns the options for one exploration, and a function to call before its result is printed.
func (e *exploration) start(subject string) (explore.Options, func()) {
	e.options.Limits, e.options.Coverage = e.Limits, e.coverage || e.page != ""
	return e.showProgress(subject, e.options)
}

func (a *App) checkCommand() *cobra.Command {
	e, protocols := &exploration{App: a}, a.specs()
	var variant protocol.Variant
	cmd := protocolCommand(protocols, &cobra.Command{
		Use:     "check SPEC",
		Short:   "Explore every interleaving of a spec",
		Example: a.examples(protocols, specBounds, "check NAME", "check NAME --set BOUND", "check NAME --bug BUG --report why.html"),
	}, func(cmd *cobra.Command, p protocol.Protocol) error {
		options, done := e.start(p.Name)
		variant.Set, options.NoSymmetry = e.set, !e.symmetry
		result := p.Check(cmd.Context(), variant, options)
		done()
		return e.finish(result, func(out io.Writer) error { return p.SaveCheck(out, result, variant) })
	})
	e.searchFlags(cmd)
	describeBounds(cmd, protocols, specBounds)
	cmd.Flags().StringVar(&variant.Bug, "bug", "", "put in the known bug with this `ID`; the bugs command lists them")
	cmd.Flags().StringArrayVar(&variant.Waive, "waive", nil, "ignore one guard, given as `'Action: guard'`")
	cmd.Flags().BoolVar(&e.symmetry, "symmetry", true, "visit one of the states that differ only in interchangeable identifiers")
	completeFlag(cmd, "bug", protocols, 0, bugIDs)
	completeFlag(cmd, "waive", protocols, 0, guardNames)
	return cmd
}

func (a *App) exploreCommand() *cobra.Command {
	e, protocols := &exploration{App: a}, protocol.Implemented(a.specs())
	cmd := protocolCommand(protocols, &cobra.Command{
		Use:     "explore PROTOCOL",
		Short:   "Explore every interleaving of the implementation's cores against the spec",
		Example: a.examples(protocols, coreBounds, "explore NAME", "explore NAME --set BOUND"),
	}, func(cmd *cobra.Command, p protocol.Protocol) error {
		options, done := e.start(p.Name)
		result := p.Explore(cmd.Context(), e.set, options)
		done()
		return e.finish(result, func(out io.Writer) error { return p.SaveExplore(out, result) })
	})
	e.searchFlags(cmd)
	describeBounds(cmd, protocols, coreBounds)
	return cmd
}

// protocolCommand makes a command take the name of one protocol.
func protocolCommand(among []protocol.Protocol, cmd *cobra.Command, run func(*cobra.Command, protocol.Protocol) error) *cobra.Command {
	for _, p := range among {
		cmd.ValidArgs = append(cmd.ValidArgs, p.Name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one of %s", cmd.Name(), strings.Join(cmd.ValidArgs, ", "))
		}
		p, err := protocol.Find(args[0], among)
		if err != nil {
			return err
		}
		return run(cmd, p)
	}
	return cmd
}
