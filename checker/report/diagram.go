package report

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/sequence"
)

// The measures of a diagram, in pixels. Its type is monospaced, so a label's width follows from its length.
const (
	boxLetter, smallLetter = 7.3, 6.4
	boxHeight, boxPadding  = 22, 8
	rowHeight, noteHeight  = 32, 14
	gutter                 = 44 // for the numbers of the steps
	roomyWidth, leastLane  = 860, 160
	corner                 = 7
	shownNotes             = 4
)

// diagram is a trace, laid out from top to bottom.
type diagram struct {
	Width, Height int
	Lanes         []label
	Rows          []row
	Curves        []curve
	// LoopTop is where the steps that repeat for ever begin, or 0 if there are none.
	LoopTop, LoopHeight int

	laneWidth int
}

type label struct {
	X, Y   int
	Text   string
	Anchor string
}

// row is one step: a box on its actor's lane, with notes below it.
type row struct {
	checker.Step
	Top, Height int
	Box         label
	Left, Width int
	Lines       []label
}

// curve is an arrow, with its path in SVG's notation.
type curve struct {
	sequence.Arrow
	Path  string
	Label label
	Lost  bool
}

func newDiagram(trace []checker.Step) diagram {
	drawn := sequence.Of(trace)
	lanes := max(len(drawn.Lanes), 1)
	d := diagram{laneWidth: max(leastLane, (roomyWidth-gutter)/lanes), Height: 4}
	d.Width = gutter + lanes*d.laneWidth
	for i, name := range drawn.Lanes {
		d.Lanes = append(d.Lanes, label{X: d.laneAt(i), Text: fit(name, d.laneWidth-boxPadding, boxLetter)})
	}
	for _, step := range trace {
		d.addRow(step, slices.Index(drawn.Lanes, step.Actor))
	}
	d.LoopHeight = d.Height - d.LoopTop
	for _, arrow := range drawn.Arrows {
		d.addCurve(arrow)
	}
	return d
}

func (d *diagram) laneAt(lane int) int { return gutter + lane*d.laneWidth + d.laneWidth/2 }

func (d *diagram) addRow(step checker.Step, lane int) {
	if step.Loop && d.LoopTop == 0 {
		d.LoopTop = d.Height
		d.Height += rowHeight // for the caption
	}
	text := fit(step.Action, d.laneWidth-2*boxPadding-4*corner, boxLetter)
	r := row{Step: step, Top: d.Height, Box: label{X: d.laneAt(lane), Y: d.Height + rowHeight/2, Text: text}, Width: width(text, boxLetter) + 2*boxPadding}
	if lane < 0 { // the initial state, which is nobody's step
		r.Box.X = gutter + r.Width/2
	}
	r.Left = r.Box.X - r.Width/2
	for i, note := range step.Notes[:min(len(step.Notes), shownNotes)] {
		if i == shownNotes-1 && len(step.Notes) > shownNotes {
			note = fmt.Sprintf("and %d more", len(step.Notes)-i)
		}
		note = shorten(Escape(note), d.Width-gutter-boxPadding, smallLetter)
		left := max(gutter, min(r.Left, d.Width-boxPadding-width(note, smallLetter)))
		r.Lines = append(r.Lines, label{X: left, Y: r.Top + rowHeight + i*noteHeight + 4, Text: note})
	}
	r.Height = rowHeight + len(r.Lines)*noteHeight
	d.Rows, d.Height = append(d.Rows, r), d.Height+r.Height
}

// addCurve draws a message out of its sender's box, down between two lanes, and across the row of
// its receiver. One that is never received, or whose sending is not in the trace, is left out.
func (d *diagram) addCurve(arrow sequence.Arrow) {
	if arrow.Sent < 0 || arrow.Received < 0 {
		return
	}
	from, to := d.Rows[arrow.Sent], d.Rows[arrow.Received]
	out := cmp.Or(cmp.Compare(to.Box.X, from.Box.X), cmp.Compare(d.Width/2, from.Box.X), 1) // 1 is to the right
	in := cmp.Or(cmp.Compare(to.Box.X, from.Box.X), -out)
	x := from.Box.X + out*d.laneWidth/2 + (arrow.Sent%3-1)*4 // so that neighbours do not share one line
	top, bottom := from.Box.Y, to.Box.Y
	c := curve{Arrow: arrow, Lost: to.Actor == checker.Network}
	c.Path = fmt.Sprintf("M%d %dH%dQ%d %d %d %dV%dQ%d %d %d %dH%d", from.Box.X+out*from.Width/2, top,
		x-out*corner, x, top, x, top+corner, bottom-corner, x, bottom, x+in*corner, bottom, to.Box.X-in*(to.Width/2+1))
	labelled := slices.ContainsFunc(d.Curves, func(other curve) bool { return other.Sent == arrow.Sent && other.Label.Text != "" })
	if arrow.To == "" && arrow.Text != "" && !labelled { // a core's message is named by the step that receives it
		c.Label = label{X: x + out*corner, Y: top, Text: fit(arrow.Text, d.Width-x-2*corner, smallLetter)}
		if out < 0 {
			c.Label.Anchor, c.Label.Text = "end", fit(arrow.Text, x-gutter, smallLetter)
		}
	}
	d.Curves = append(d.Curves, c)
}

// fit makes an action or a message fit a width, first by leaving out its parameters.
func fit(text string, room int, letter float64) string {
	if text = Escape(text); width(text, letter) > room {
		text = sequence.Head(text)
	}
	return shorten(text, room, letter)
}

func shorten(text string, room int, letter float64) string {
	if width(text, letter) <= room {
		return text
	}
	return string([]rune(text)[:int(float64(room)/letter)-1]) + "…"
}

func width(text string, letter float64) int {
	return int(float64(utf8.RuneCountInString(text)) * letter)
}
