package main

import (
	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/suite"
)

func (a *app) bugsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bugs",
		Short:   "List the known bugs and the rule that catches each",
		Example: "  handoff bugs --json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.listBugs() },
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) listBugs() error {
	rows := [][]string{{"ID", "PROTOCOL", "CAUGHT BY"}}
	for _, p := range suite.Protocols() {
		for _, bug := range p.Bugs {
			if !a.json {
				rows = append(rows, []string{bug.ID, bug.Protocol, bug.Rule})
			} else if err := report.JSON(a.out, bug); err != nil {
				return err
			}
		}
	}
	if a.json {
		return nil
	}
	return a.write(report.Columns(rows))
}
