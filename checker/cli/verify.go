package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
)

// claims explains some of the claims, each in a line.
func (a *App) claims(wanted func(claim string) bool) string {
	rows := [][]string{
		{"  spec", "the spec keeps its rules in every interleaving within its bounds"},
		{"  conformance", "the cores do only what the spec allows, in every interleaving and in seeded runs"},
		{"  linearizability", "what clients saw in those runs is linearizable"},
	}
	for _, campaign := range a.program.Campaigns {
		rows = append(rows, []string{"  " + campaign.Claim, campaign.Meaning})
	}
	return report.Columns(slices.DeleteFunc(rows, func(row []string) bool { return !wanted(strings.TrimSpace(row[0])) }))
}

func (a *App) verifyCommand() *cobra.Command {
	e := &exploration{App: a}
	cmd := &cobra.Command{
		Use:               "verify [PROTOCOL...]",
		Short:             "Check all three claims for every protocol",
		Long:              "Check all three claims for every protocol:\n\n" + a.claims(func(string) bool { return true }),
		Example:           a.examples(a.specs(), specBounds, "verify", "verify NAME --report verdicts.html"),
		ValidArgsFunction: completeNames(a.specs()),
		RunE:              e.verify,
	}
	e.workerFlags(cmd)
	return cmd
}

func (e *exploration) verify(cmd *cobra.Command, names []string) error {
	protocols, err := named(names, e.specs(), e.program.Protocols)
	if err != nil {
		return err
	}
	var all []protocol.Claim
	for _, p := range protocols {
		options, done := e.start(p.Name)
		all = append(all, p.Verify(cmd.Context(), options)...)
		done()
	}
	for _, campaign := range e.program.Campaigns {
		options, done := e.start(campaign.Claim)
		all = append(all, campaign.Run(cmd.Context(), protocols, options)...)
		done()
	}
	if len(all) == 0 {
		return e.Print(checker.Result{Subject: e.program.Name, Verdict: checker.Unknown, Reason: "nothing to check: there are no protocols"})
	}
	for _, claim := range all {
		if e.Note(claim.Result); e.JSON {
			err = cmp.Or(err, report.JSON(e.Out, claim))
		}
	}
	if e.JSON {
		return err
	}
	return e.WriteText(e.summary(all))
}

// summary is the table of claims, with each failure told in full above it and the bounds below.
func (a *App) summary(all []protocol.Claim) string {
	var failures string
	table := [][]string{{"PROTOCOL", "CLAIM", "VERDICT", "TIME", "CHECKED"}}
	var bounds [][]string
	for _, c := range all {
		table = append(table, []string{c.Protocol, c.Claim, string(c.Verdict), report.Seconds(c.Seconds), report.Extent(c.Result)})
		if c.Verdict != checker.OK {
			failures += report.Text(c.Result) + "\n"
		} else if len(c.Bounds) > 0 {
			bounds = append(bounds, []string{"  " + c.Subject, report.Bounds(c.Bounds)})
		}
	}
	made := func(claim string) bool {
		return slices.ContainsFunc(all, func(c protocol.Claim) bool { return c.Claim == claim })
	}
	return fmt.Sprintf("%s%s\nClaims:\n%s\nBounds:\n%s", failures, report.Columns(table), a.claims(made), report.Columns(bounds))
}
