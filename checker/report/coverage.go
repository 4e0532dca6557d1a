package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker"
)

// Coverage returns a table of how often each action was taken, and how often each guard refused it.
func Coverage(actions []checker.ActionCoverage) string {
	if len(actions) == 0 {
		return ""
	}
	rows := [][]string{{"ACTION", "TAKEN", "REFUSED", "UNLESS"}}
	for _, action := range actions {
		row := []string{action.Action, humanize.Comma(action.Taken)}
		if len(action.Refusals) == 0 {
			rows = append(rows, append(row, "0", " "))
		}
		for _, guard := range busiestFirst(action.Refusals) {
			rows, row = append(rows, append(row, humanize.Comma(action.Refusals[guard]), guard)), []string{"", ""}
		}
	}
	return "\n" + Columns(rows)
}

func busiestFirst(refusals map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(refusals), func(a, b string) int {
		return cmp.Or(cmp.Compare(refusals[b], refusals[a]), cmp.Compare(a, b))
	})
}
