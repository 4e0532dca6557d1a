// Package cli gives any list of protocols the command line that handoff has: verify, check, explore,
// replay, bugs, guards and docs, with their reports and exit statuses.
//
//	func main() {
//		cli.Program{Name: "lease", Protocols: []protocol.Protocol{protocol.New(spec.Definition, "spec")}}.Main()
//	}
//
// A program's own commands share the same flags and output through [App].
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
)

// Program is a command line for some protocols.
type Program struct {
	// Name is what users type, and Short says in one line what the program is for.
	Name, Short string
	Protocols   []protocol.Protocol
	// Others are specs that verify and docs leave out unless they are named.
	Others []protocol.Protocol
	// Campaigns are further claims that verify checks.
	Campaigns []protocol.Campaign
	// Commands make the program's own commands.
	Commands []func(*App) *cobra.Command
}

// Main runs the program on the process's arguments, and exits.
func (p Program) Main() {
	// The first signal ends the check as unknown, and a second one ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(p.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// Run runs one command, and returns its exit status.
func (p Program) Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	p.Protocols, p.Others = p.adopt(p.Protocols), p.adopt(p.Others)
	a := &App{Out: stdout, program: p, errors: stderr, worst: checker.OK}
	root := a.root()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for the process's arguments
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err = errors.Join(err, a.writePage(a.Command(withoutReport(args)...))); err != nil {
		fmt.Fprintf(stderr, "%s: %s\n", p.Name, report.EscapeLines(strings.TrimSpace(err.Error())))
		f, _ := errors.AsType[failure](err)
		a.count(cmp.Or(f.verdict, checker.Error))
	}
	return a.worst.ExitStatus()
}

// withoutReport returns the arguments that say what was checked.
func withoutReport(args []string) (kept []string) {
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name != "--report" && (i == 0 || args[i-1] != "--report") {
			kept = append(kept, arg)
		}
	}
	return kept
}

// adopt makes the commands that replay the protocols' violations start with the program's name.
func (p Program) adopt(protocols []protocol.Protocol) []protocol.Protocol {
	protocols = slices.Clone(protocols)
	for i := range protocols {
		protocols[i].Program = p.Name
	}
	return protocols
}

func (a *App) specs() []protocol.Protocol {
	return slices.Concat(a.program.Protocols, a.program.Others)
}

func (a *App) root() *cobra.Command {
	short := cmp.Or(a.program.Short, "Check specs, their code and their histories")
	root := &cobra.Command{
		Use:           a.program.Name,
		Short:         short,
		Long:          short + ".\n\nExit status: 0 ok, 1 violation, 2 error or wrong usage, 3 unknown. Only 0 is a pass.",
		Example:       a.examples(a.specs(), specBounds, "verify", "check NAME --bug BUG", "replay history.jsonl"),
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(a.verifyCommand(), a.checkCommand(), a.replayCommand(), a.bugsCommand(), a.guardsCommand(), a.docsCommand())
	if len(protocol.Implemented(a.specs())) > 0 {
		root.AddCommand(a.exploreCommand())
	}
	for _, command := range a.program.Commands {
		root.AddCommand(command(a))
	}
	return root
}
