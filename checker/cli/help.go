package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/model"
)

// examples writes the Example of a command. In each line, NAME, BOUND and BUG stand for the first
// protocol among some, and one of its bounds and bugs. A line that cannot be filled in is left out.
func (a *App) examples(among []protocol.Protocol, bounds boundsOf, lines ...string) string {
	var fill []string
	if len(among) > 0 {
		p := among[0]
		fill = append(fill, "NAME", p.Name)
		if len(p.Bugs) > 0 {
			fill = append(fill, "BUG", report.Command(p.Bugs[0].ID))
		}
		if i := slices.IndexFunc(bounds(p), func(b model.Bound) bool { return b.Value < b.Max }); i >= 0 {
			fill = append(fill, "BOUND", fmt.Sprintf("%s=%d", bounds(p)[i].Name, bounds(p)[i].Value+1))
		}
	}
	var examples []string
	for _, line := range lines {
		lacking := func(word string) bool { return strings.Contains(line, word) && !slices.Contains(fill, word) }
		if !slices.ContainsFunc([]string{"NAME", "BOUND", "BUG"}, lacking) {
			examples = append(examples, "  "+a.program.Name+" "+strings.NewReplacer(fill...).Replace(line))
		}
	}
	return strings.Join(examples, "\n")
}

// boundsOf picks the bounds that a command's --set changes.
type boundsOf func(protocol.Protocol) []model.Bound

func specBounds(p protocol.Protocol) []model.Bound { return p.Bounds }

func coreBounds(p protocol.Protocol) []model.Bound { return p.Cores.Bounds }

// describeBounds lists the bounds of some protocols in a command's help, and completes its --set.
func describeBounds(cmd *cobra.Command, among []protocol.Protocol, bounds boundsOf) {
	cmd.Long = cmd.Short + ".\n"
	for _, p := range among {
		var rows [][]string
		for _, bound := range bounds(p) {
			rows = append(rows, []string{fmt.Sprintf("  %s=%d", bound.Name, bound.Value), fmt.Sprintf("%d to %d", bound.Min, bound.Max), bound.Help})
		}
		cmd.Long += fmt.Sprintf("\nBounds of %s:\n%s", p.Name, report.Columns(rows))
	}
	completeFlag(cmd, "set", among, cobra.ShellCompDirectiveNoSpace, func(p protocol.Protocol) (names []cobra.Completion) {
		for _, bound := range bounds(p) {
			names = append(names, cobra.CompletionWithDesc(bound.Name+"=", fmt.Sprintf("%s (%d)", bound.Help, bound.Value)))
		}
		return names
	})
}

// completeFlag completes a flag with values that depend on the protocol that the command names.
func completeFlag(cmd *cobra.Command, flag string, among []protocol.Protocol, directive cobra.ShellCompDirective, values func(protocol.Protocol) []cobra.Completion) {
	// This fails only for a flag that does not exist, which the tests of completion would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, args []string, _ string) (all []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, p := range among {
			if len(args) == 0 || args[0] == p.Name {
				all = append(all, values(p)...)
			}
		}
		return all, directive | cobra.ShellCompDirectiveNoFileComp
	})
}

func completeWords(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// completeNames completes any number of the protocols' names.
func completeNames(among []protocol.Protocol) cobra.CompletionFunc {
	return func(_ *cobra.Command, given []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, p := range among {
			if !slices.Contains(given, p.Name) {
				names = append(names, p.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func bugIDs(p protocol.Protocol) (ids []cobra.Completion) {
	for _, bug := range p.Bugs {
		ids = append(ids, cobra.CompletionWithDesc(bug.ID, bug.Rule))
	}
	return ids
}

func guardNames(p protocol.Protocol) []cobra.Completion {
	names, _ := p.GuardNames() // none without a Source
	return names
}

// version is that of the main module, which the go command takes from the repository's tag or commit.
func version() string {
	module := "(unknown)"
	if info, known := debug.ReadBuildInfo(); known && info.Main.Version != "" {
		module = info.Main.Version
	}
	return module + ", built with " + runtime.Version()
}
