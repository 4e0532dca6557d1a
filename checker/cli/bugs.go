package cli

import (
	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/report"
)

func (a *App) bugsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bugs",
		Short:   "List the known bugs and the rule that catches each",
		Example: a.examples(nil, nil, "bugs", "bugs --json"),
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.listBugs() },
	}
	a.JSONFlag(cmd)
	return cmd
}

func (a *App) listBugs() error {
	rows := [][]string{{"ID", "PROTOCOL", "CAUGHT BY"}}
	for _, p := range a.specs() {
		for _, bug := range p.Bugs {
			if !a.JSON {
				rows = append(rows, []string{bug.ID, bug.Protocol, bug.Rule})
			} else if err := report.JSON(a.Out, bug); err != nil {
				return err
			}
		}
	}
	if a.JSON {
		return nil
	}
	return a.WriteText(report.Columns(rows))
}
