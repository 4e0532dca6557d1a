package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/handoff-protocols/handoff/checker"
)

const lineWidth = 110

// writeTrace gives each step a line, with its notes and the fields that it changed below it.
func writeTrace(b *strings.Builder, trace []checker.Step) {
	if len(trace) == 0 {
		return
	}
	labels, width := make([]string, len(trace)), 0
	for i, step := range trace {
		place := step.At
		if place == "" {
			place = fmt.Sprintf("%3d", i)
		}
		labels[i] = Escape(strings.TrimRight(place+"  "+step.Actor, " "))
		width = max(width, utf8.RuneCountInString(labels[i]))
	}
	indent := strings.Repeat(" ", width+8)
	b.WriteString("\n")
	for i, step := range trace {
		if step.Loop && (i == 0 || !trace[i-1].Loop) {
			b.WriteString("  --- from here on, the steps repeat for ever ---\n")
		}
		fmt.Fprintf(b, "  %-*s  %s\n", width, labels[i], Escape(step.Action))
		for _, note := range step.Notes {
			fmt.Fprintf(b, "%s* %s\n", indent, Escape(note))
		}
		for _, m := range step.Sends {
			if m.To != "" { // a spec's messages are among its changes
				fmt.Fprintf(b, "%s* sends %s to %s\n", indent, Escape(m.Text), Escape(m.To))
			}
		}
		var changes []string
		for _, change := range step.Changes {
			changes = append(changes, Change(change))
		}
		writeWrapped(b, indent, changes)
	}
	b.WriteString("\n")
}

// Change writes one changed field.
func Change(c checker.Change) string {
	switch {
	case c.From == "":
		return c.Field + ": " + c.To
	case c.To == "":
		return c.Field + ": gone"
	default:
		return c.Field + ": " + c.From + " → " + c.To
	}
}

func writeState(b *strings.Builder, state []checker.Field) {
	if len(state) == 0 {
		return
	}
	var fields []string
	for _, field := range state {
		fields = append(fields, field.Name+": "+field.Value)
	}
	b.WriteString("  the spec's state before the last step, leaving out what is zero:\n")
	writeWrapped(b, "      ", fields)
}

func writeWrapped(b *strings.Builder, indent string, parts []string) {
	line := ""
	for _, part := range parts {
		switch part = Escape(part); {
		case line == "":
			line = indent + part
		case utf8.RuneCountInString(line+part)+2 > lineWidth:
			b.WriteString(line + ";\n")
			line = indent + part
		default:
			line += "; " + part
		}
	}
	if line != "" {
		b.WriteString(line + "\n")
	}
}
