package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/sequence"
)

// stateDiagram draws a role's phases in Mermaid, with one arrow for all the actions between two of them.
func stateDiagram(p phases) string {
	names := []string{p.first}
	var pairs [][2]int
	actions := map[[2]int][]string{}
	for _, change := range p.changes {
		pair := [2]int{position(&names, change.from), position(&names, change.to)}
		position(&pairs, pair)
		actions[pair] = append(actions[pair], mermaidText(change.action))
	}
	var b strings.Builder
	b.WriteString("stateDiagram-v2\n  direction LR\n")
	for i, name := range names {
		fmt.Fprintf(&b, "  s%d: %s\n", i, mermaidText(cmp.Or(name, "in another role")))
	}
	b.WriteString("  [*] --> s0\n")
	for _, pair := range pairs {
		fmt.Fprintf(&b, "  s%d --> s%d: %s\n", pair[0], pair[1], strings.Join(actions[pair], "<br>"))
	}
	return b.String()
}

// position returns where a value is in a list, adding it if it is new.
func position[T comparable](list *[]T, value T) int {
	if !slices.Contains(*list, value) {
		*list = append(*list, value)
	}
	return slices.Index(*list, value)
}

// sequenceDiagram draws a trace in Mermaid. The roles of one party, such as "node, of tasks", share a lane.
func sequenceDiagram(trace []checker.Step) string {
	trace = slices.Clone(trace)
	for i := range trace {
		party, _, _ := strings.Cut(trace[i].Actor, ", ")
		trace[i].Actor = cmp.Or(party, "spec")
	}
	trace[0].Actor = ""
	drawn := sequence.Of(trace)
	var b strings.Builder
	b.WriteString("%%{init: {\"sequence\": {\"mirrorActors\": false, \"noteMargin\": 4, \"boxMargin\": 6, \"height\": 36}}}%%\nsequenceDiagram\n")
	for i, lane := range drawn.Lanes {
		fmt.Fprintf(&b, "  participant p%d as %s\n", i, mermaidText(lane))
	}
	for i := 1; i < len(trace); i++ {
		lines := stepLines(drawn, trace, i)
		if len(trace[i].Notes) > 0 { // a bug is at work in it
			lines = "  rect rgba(255, 60, 60, 0.3)\n" + lines + "  end\n"
		}
		if trace[i].Loop && !trace[i-1].Loop {
			b.WriteString("  loop for ever\n")
		}
		b.WriteString(lines)
	}
	if trace[len(trace)-1].Loop {
		b.WriteString("  end\n")
	}
	return b.String()
}

// stepLines draws the arrows that end at a step, and then the step itself.
func stepLines(drawn sequence.Diagram, trace []checker.Step, at int) (lines string) {
	lane := func(step int) int { return slices.Index(drawn.Lanes, trace[step].Actor) }
	for _, arrow := range drawn.Arrows {
		if arrow.Received != at || arrow.Sent < 0 {
			continue
		}
		style, text := "->>", sequence.Head(arrow.Text)
		if arrow.Text == "" {
			style, text = "-->>", fmt.Sprintf("after %d", arrow.Sent)
		} else if trace[at].Actor == checker.Network {
			style = "-x"
		}
		lines += fmt.Sprintf("  p%d%sp%d: %s\n", lane(arrow.Sent), style, lane(at), mermaidText(text))
	}
	return lines + fmt.Sprintf("  note over p%d: %d %s\n", lane(at), at, mermaidText(sequence.Head(trace[at].Action)))
}

// mermaidText writes as an entity whatever Mermaid might take for syntax.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ' || r == ',' {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
