// Package report writes results for people and for programs.
//
// Results may quote a history. Whatever in them could act on a terminal is written as an escape.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf16"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/handoff-protocols/handoff/checker"
)

// Text returns a result in full: the verdict, what was checked, and any counterexample.
func Text(r checker.Result) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s", Escape(r.Subject), r.Verdict)
	if extent := Extent(r); extent != "" {
		fmt.Fprintf(&b, " (%s, %s)", Escape(extent), Seconds(r.Seconds))
	}
	b.WriteString("\n")
	paragraph(&b, "bounds: ", Bounds(r.Bounds))
	paragraph(&b, "counts: ", Bounds(r.Counts))
	if r.Verdict == checker.OK && r.States > 0 {
		paragraph(&b, "", Assumptions(r))
	}
	paragraph(&b, "broken: ", r.Rule)
	paragraph(&b, "", r.Reason)
	if r.Verdict == checker.OK {
		paragraph(&b, "never reached: ", strings.Join(r.Unreached, "; "))
	}
	writeTrace(&b, r.Trace)
	writeState(&b, r.State)
	for _, note := range r.Notes {
		paragraph(&b, "note: ", note)
	}
	paragraph(&b, "replay: ", r.Replay)
	return b.String()
}

// Assumptions says how an exploration told states apart.
func Assumptions(r checker.Result) string {
	text := fmt.Sprintf("chance that a fingerprint collision hid a state: %.1g", r.Collision)
	if r.Exact {
		text = "whole states were compared, so no collision can have hidden one"
	}
	if r.Symmetry != "" {
		text += "\nsymmetry: one state for all renamings of " + r.Symmetry + ", each tested under some of them"
	}
	return text
}

// Columns returns rows of text, aligned.
func Columns(rows [][]string) string {
	var b strings.Builder
	aligned := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i := range row {
			cells[i] = Escape(row[i])
		}
		fmt.Fprintln(aligned, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	aligned.Flush()
	return b.String()
}

// JSON writes a value, such as a result, as one line.
func JSON[T any](w io.Writer, value T) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, escapeWith(string(line), func(r rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	}))
	return err
}

// Extent says how much a result has checked.
func Extent(r checker.Result) string {
	var parts []string
	add := func(n int64, noun string) {
		if n > 0 {
			parts = append(parts, humanize.Comma(n)+" "+english.PluralWord(int(min(n, 2)), noun, ""))
		}
	}
	if add(r.States, "state"); r.States > 0 {
		parts[0] += fmt.Sprint(" to depth ", r.Depth)
	}
	add(r.Events, "recorded step")
	if add(r.Operations, "operation"); r.Operations > 0 && r.Model != "" {
		parts[len(parts)-1] += " of " + r.Model
	}
	add(r.Keys, "key")
	add(int64(r.Runs), "seeded run")
	return strings.Join(parts, ", ")
}

// Bounds writes bounds or counts as name=value, in alphabetical order.
func Bounds[N int | int64](bounds map[string]N) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(bounds)) {
		parts = append(parts, fmt.Sprintf("%s=%d", name, bounds[name]))
	}
	return strings.Join(parts, " ")
}

func paragraph(b *strings.Builder, label, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintf(b, "  %s%s\n", label, Escape(strings.TrimSuffix(line, "\n")))
		label = strings.Repeat(" ", len(label))
	}
}

// Seconds writes a length of time briefly.
func Seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.0f ms", s*1000)
	}
	return fmt.Sprintf("%.1f s", s)
}
