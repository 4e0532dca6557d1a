package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/sim"
)

// Summary returns the result for people, with the totals as notes.
func (r Report) Summary() checker.Result {
	result := r.Result
	if result.Unreached = nil; r.Verdict != checker.OK {
		return result
	}
	var faults int64
	var kinds []string
	for _, kind := range sim.Faults() {
		if count := r.Faults[kind]; count > 0 {
			faults, kinds = faults+count, append(kinds, fmt.Sprintf("%s %s", kind, humanize.Comma(count)))
		}
	}
	result.Notes = append(slices.Clip(r.Notes),
		fmt.Sprintf("%v simulated, %s times real time", r.Simulated.Round(time.Second), humanize.Comma(int64(r.Speed))),
		fmt.Sprintf("calls %s (in doubt %s), moves %s, tasks %s, members joined %s",
			humanize.Comma(r.Calls), humanize.Comma(r.InDoubt), humanize.Comma(r.Moves), humanize.Comma(r.Tasks), humanize.Comma(r.Joins)),
		strings.TrimSuffix(fmt.Sprintf("faults %s: %s", humanize.Comma(faults), strings.Join(kinds, ", ")), ": "),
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
