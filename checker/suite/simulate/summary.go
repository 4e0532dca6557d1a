package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
)

// Summary returns the result for people, with the rest of the report as notes.
func (r Report) Summary() checker.Result {
	result := r.Result
	if result.Unreached = nil; r.Verdict != checker.OK {
		result.Counts = nil
		return result
	}
	for _, goal := range slices.Sorted(maps.Keys(r.Reached)) {
		spec, name, _ := strings.Cut(goal, ": ")
		result.Coverage = append(result.Coverage, checker.ActionCoverage{Role: spec, Action: name, Taken: int64(r.Reached[goal])})
	}
	faults := map[string]int64{}
	for kind, count := range r.Faults {
		faults[string(kind)] = count
	}
	result.Notes = append(slices.Clip(r.Notes),
		"faults: "+cmp.Or(report.Bounds(faults), "none"),
		fmt.Sprintf("%v simulated, which is %s times the real time", time.Duration(r.Simulated)*time.Second, humanize.Comma(int64(r.Speed))),
		fmt.Sprintf("reached %d of the specs' %d actions and sometimes rules; --coverage lists them", len(r.Reached)-len(r.Unreached), len(r.Reached)),
	)
	return result
}

// Goals returns a table of how many runs reached each action and sometimes rule.
func (r Report) Goals() string {
	rows := [][]string{{"RUNS", "REACHED"}}
	for _, goal := range slices.Sorted(maps.Keys(r.Reached)) {
		rows = append(rows, []string{humanize.Comma(int64(r.Reached[goal])), goal})
	}
	return report.Columns(rows)
}
