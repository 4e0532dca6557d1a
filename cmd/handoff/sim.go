package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/cli"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/suite/simulate"
)

// simulation holds the flags of the sim command.
type simulation struct {
	*cli.App
	options       simulate.Options
	schedule      string
	log, coverage bool
}

func simCommand(a *cli.App) *cobra.Command {
	s := &simulation{App: a}
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Simulate whole clusters under faults",
		Long: `Simulate whole clusters under faults: the real masters, nodes and clients, over a simulated clock,
network and disk. Each seed draws its own sizes, work and faults, and always gives the same run.

A run is judged against the specs and for linearizability. Then only a quorum of each group is
healed, and all work must end. The first run that fails is shrunk to a few steps.`,
		Example: `  handoff sim --seed 1000 --runs 500
  handoff sim --seed 7 --runs 1 --history run.jsonl
  handoff sim --schedule run.jsonl --log`,
		Args: cobra.NoArgs,
		RunE: s.run,
	}
	a.CheckFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("timeout").Usage = "time for each run, such as 90s; 0 for no limit"
	flags.Uint64Var(&s.options.Seed, "seed", 1, "the first seed")
	flags.IntVar(&s.options.Runs, "runs", 100, "the number of seeds; 1 with --history, --log or --schedule")
	flags.StringVar(&s.options.History, "history", "", "keep the history of a single run in `FILE`")
	flags.StringVar(&s.schedule, "schedule", "", "run the schedule in the history `FILE` of an earlier run, instead of a seed")
	flags.BoolVar(&s.options.Stalls, "stalls", false, "also stop clocks, which breaks leases; conformance is then not judged")
	flags.BoolVar(&s.log, "log", false, "write all that happens in a single run to standard error")
	flags.BoolVar(&s.coverage, "coverage", false, "list how many runs reached each action and sometimes rule")
	flags.IntVar(&s.options.Shrink, "shrink", 1000, "the number of runs to spend on shrinking a failure")
	flags.IntVar(&s.options.Workers, "workers", 0, "runs at once (default one for each processor)")
	flags.StringVar(&s.options.Evidence, "evidence", "", "where to leave a `FOLDER` with the histories of a failure (default the temporary one)")
	cmd.MarkFlagsMutuallyExclusive("seed", "schedule")
	cmd.MarkFlagsMutuallyExclusive("stalls", "schedule")
	return cmd
}

func (s *simulation) run(cmd *cobra.Command, _ []string) error {
	if err := s.complete(cmd); err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(1000) // a run keeps a few megabytes, and makes much garbage
	}
	var done func()
	s.options.Progress, done = s.Progress()
	judged := simulate.Run(cmd.Context(), s.options)
	done()
	if s.Note(judged.Summary()); s.JSON {
		return report.JSON(s.Out, judged)
	}
	text := report.Text(judged.Summary())
	if s.coverage {
		text += judged.Goals()
	}
	return s.WriteText(text)
}

const maxWorkers = 1024

func (s *simulation) complete(cmd *cobra.Command) error {
	o := &s.options
	single := o.History != "" || s.log || s.schedule != ""
	if o.Limits = s.Limits; single && !cmd.Flags().Changed("runs") {
		o.Runs = 1
	}
	switch {
	case o.Runs < 1 || o.Seed > math.MaxUint64-uint64(o.Runs):
		return errors.New("--runs must be at least 1, and the seeds must fit in 64 bits")
	case single && o.Runs > 1:
		return errors.New("--history, --log and --schedule are for a single run: pass --runs 1")
	case o.Workers < 0 || o.Workers > maxWorkers || o.Shrink < 0:
		return fmt.Errorf("--workers must be from 0 to %d, and --shrink at least 0", maxWorkers)
	case s.log:
		o.Log = cmd.ErrOrStderr()
	}
	if s.schedule == "" {
		return nil
	}
	schedule, err := simulate.ScheduleOf(cmd.Context(), s.schedule)
	o.Schedule = &schedule
	return err
}
