package main

import (
	"math/rand/v2"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/suite"
	"github.com/handoff-protocols/handoff/checker/suite/torture"
)

func (c *cluster) tortureCommand() *cobra.Command {
	var options torture.Options
	cmd := &cobra.Command{
		Use: "torture", Short: "Start a cluster of its own, try to break it, and judge what happened", Args: cobra.NoArgs,
		Long: `Start a cluster of its own on loopback, and kill, pause, restart and partition its processes while
clients use it and shards move. Then heal it, read everything back, and judge the merged histories.

It never touches another cluster, and ignores HANDOFF_CLUSTER. Its folder is removed unless the run
fails or --dir names it. --timeout and --memory limit the judging.

Exit status: 0 ok, 1 violation, 2 error or wrong usage, 3 unknown.`,
		Example: "  handoff cluster torture --duration 5m\n  handoff cluster torture --seed 7 --dir evidence --report why.html",
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.torture(cmd, options) },
	}
	c.CheckFlags(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&options.Duration, "duration", time.Minute, "how long to make faults")
	flags.IntVar(&options.Seed, "seed", 0, "choose the faults and the calls, though not their timing (default at random)")
	flags.IntVar(&options.Rate, "rate", torture.DefaultRate, "the most calls in a second")
	flags.StringVar(&options.Dir, "dir", "", "make the cluster in this new `folder`, and keep it (default a temporary one)")
	return cmd
}

func (c *cluster) torture(cmd *cobra.Command, options torture.Options) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("seed") {
		options.Seed = rand.IntN(1_000_000)
	}
	options.Program, options.Replay = []string{program, "cluster"}, protocol.ReplayOptions(suite.Documented()...)
	show, done := c.Progress()
	options.Progress, options.Replay.Limits = show, c.Limits
	result := torture.Run(cmd.Context(), options)
	done()
	return c.Print(result)
}

func guardianCommand() *cobra.Command {
	return &cobra.Command{
		Use: torture.GuardianCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return torture.Guardian() },
	}
}
