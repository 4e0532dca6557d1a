package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/cli"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// cluster holds the flags of the commands that run and operate a cluster.
type cluster struct {
	*cli.App
	dir        string
	credential string
	imported   string
	timeout    time.Duration
}

func clusterCommand(a *cli.App) *cobra.Command {
	c := &cluster{App: a}
	cmd := commandGroup("cluster", "Run and operate a real cluster")
	cmd.Long = `Run and operate a real cluster.

Exit status: 0 done, 1 a definite no (not found, not serving, a task that failed), 2 an error,
after which nothing has changed, 3 the outcome is unknown.`
	cmd.Example = `  handoff cluster up &
  handoff cluster status --wait
  handoff cluster table create users
  handoff cluster put users ada London
  handoff cluster get users ada`
	cmd.PersistentFlags().StringVar(&c.dir, "dir", cmp.Or(os.Getenv("HANDOFF_CLUSTER"), ".handoff"), "the cluster's `folder`; HANDOFF_CLUSTER sets the default")
	cmd.AddCommand(c.upCommand(), c.initCommand(), c.memberCommand("master"), c.memberCommand("node"), c.statusCommand())
	cmd.AddCommand(c.tableCommand(), c.putCommand(), c.getCommand(), c.deleteCommand(), c.keysCommand(), c.taskCommand())
	cmd.AddCommand(c.moveCommand(), c.drainCommand(), c.addGroupCommand(), c.replaceCommand(), c.removeCommand(), c.credentialsCommand())
	cmd.AddCommand(c.tortureCommand(), guardianCommand())
	return cmd
}

// commandGroup returns a command that only has subcommands, and refuses any other word.
func commandGroup(name, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(subcommands...)
	var examples []string
	for _, subcommand := range subcommands {
		first, _, _ := strings.Cut(subcommand.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	return cmd
}

// session is one command's use of a cluster.
type session struct {
	*client.Client
	// call ends at the time-out. wait, which is for work that may take long, does so only if one was given.
	call, wait context.Context
	args       []string
	progress   func() (show func(string), done func())
}

const callTimeout = 30 * time.Second

// asClient makes a command run with a client, whose default credential has the given name.
func (c *cluster) asClient(cmd *cobra.Command, credential string, run func(session) error) *cobra.Command {
	cmd.Flags().StringVar(&c.credential, "credential", "", "use the credential of this `name` in the cluster's folder (default "+credential+")")
	cmd.Flags().StringVar(&c.imported, "import", "", "use the exported credential in this `file`, and no folder")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 0, "give up after this long (default 30s for an answer, and no limit on a wait)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opened, err := c.open(credential)
		if err != nil {
			return err
		}
		limit := cmp.Or(c.timeout, callTimeout)
		call, cancel := context.WithTimeoutCause(cmd.Context(), limit, fmt.Errorf("no answer within %v", limit))
		defer cancel()
		s := session{opened, call, cmd.Context(), args, c.Progress}
		if c.timeout != 0 {
			s.wait = call
		}
		return cmp.Or(classify(run(s)), opened.Close())
	}
	return cmd
}

func (c *cluster) open(credential string) (*client.Client, error) {
	if c.imported == "" {
		opened, err := client.Open(c.dir, cmp.Or(c.credential, credential))
		return opened, explainFolder(err)
	}
	exported, err := os.ReadFile(c.imported)
	if err != nil {
		return nil, err
	}
	config, err := client.Import(exported)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.imported, err)
	}
	return client.New(config)
}

func (c *cluster) folder() (*folder.Folder, error) {
	f, err := folder.Open(c.dir)
	return f, explainFolder(err)
}

func explainFolder(err error) error {
	if errors.Is(err, folder.ErrNoCluster) {
		return fmt.Errorf("%w: start one with \"handoff cluster up\", or name its folder with --dir or HANDOFF_CLUSTER", err)
	}
	return err
}

// classify gives the error of a call its exit status.
func classify(err error) error {
	switch {
	case errors.Is(err, api.ErrUnknown):
		return cli.Fail(checker.Unknown, err)
	case errors.Is(err, api.ErrNotFound):
		return no(err)
	default:
		return err
	}
}

// no is a definite answer that is not the one hoped for.
func no(err error) error { return cli.Fail(checker.Violation, err) }

// stillGoing is the error of a wait that ended before the work did.
func stillGoing(err error, what string) error {
	if err == nil {
		return nil
	}
	return cli.Fail(checker.Unknown, fmt.Errorf("stopped waiting, but %s (%w)", what, err))
}

// writeData writes users' bytes as they are, except to a terminal, where they stay text.
func (c *cluster) writeData(data []byte) error {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return c.WriteText(string(data))
	}
	return c.WriteText(report.EscapeLines(string(data)))
}
