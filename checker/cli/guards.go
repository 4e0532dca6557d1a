package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/review"
)

func (a *App) guardsCommand() *cobra.Command {
	e := &exploration{App: a}
	cmd := protocolCommand(a.specs(), &cobra.Command{
		Use:     "guards SPEC",
		Short:   "Waive each guard of a spec in turn, and show what fails without it",
		Example: a.examples(a.specs(), specBounds, "guards NAME", "guards NAME --report guards.html"),
	}, e.removeGuards)
	e.boundFlags(cmd)
	describeBounds(cmd, a.specs(), specBounds)
	return cmd
}

func (e *exploration) removeGuards(cmd *cobra.Command, p protocol.Protocol) error {
	options, done := e.start(p.Name)
	removals := slices.Collect(p.Guards(cmd.Context(), e.set, options))
	done()
	if len(removals) == 0 {
		return e.Print(checker.Result{Subject: p.Name, Verdict: checker.Unknown, Reason: "nothing to check: the spec has no guards"})
	}
	rows := [][]string{{"GUARD", "VERDICT", "WITHOUT IT"}}
	for _, removal := range removals {
		e.Note(removal.Result)
		if !e.JSON {
			rows = append(rows, []string{removal.Subject, string(removal.Verdict), consequence(removal)})
		} else if err := report.JSON(e.Out, removal); err != nil {
			return err
		}
	}
	if e.JSON {
		return nil
	}
	return e.WriteText(report.Columns(rows))
}

func consequence(r review.Removal) string {
	switch {
	case r.Needed && r.Rule != "":
		return fmt.Sprintf("%q breaks in %d steps", r.Rule, len(r.Trace)-1)
	case r.Needed:
		return fmt.Sprintf("the spec itself fails in %d steps: %s", len(r.Trace), review.Cause(r.Result))
	case r.Verdict == checker.OK:
		return "nothing fails. " + r.Reason
	default:
		return cmp.Or(r.Reason, r.Rule)
	}
}
