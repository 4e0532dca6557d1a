package report

import (
	"embed"
	"html"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker"
)

//go:embed page.html page.css page.js
var pageFiles embed.FS

var pageTemplate = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"line": Escape, "lines": EscapeLines, "extent": Extent, "bounds": Bounds[int], "counts": Bounds[int64], "seconds": Seconds, "comma": humanize.Comma,
	"assumptions": Assumptions, "busiestFirst": busiestFirst, "reached": reached, "text": Text, "diagram": newDiagram, "fields": stateFields, "srcdoc": srcdoc,
	"add": func(a, b int) int { return a + b },
}).ParseFS(pageFiles, "page.html", "page.css", "page.js"))

// Page writes results as one HTML page that needs no network: their verdicts, bounds and coverage,
// and for each violation a sequence diagram to step through. Its size does not depend on that of a history.
func Page(w io.Writer, title string, results ...checker.Result) error {
	return pageTemplate.Execute(w, struct {
		Title   string
		Verdict checker.Verdict
		Results []checker.Result
	}{title, checker.Worst(results...), results})
}

// reached returns how many of some actions were taken.
func reached(actions []checker.ActionCoverage) int {
	return len(slices.DeleteFunc(slices.Clone(actions), func(action checker.ActionCoverage) bool { return action.Taken == 0 }))
}

// stateFields returns each field that a result mentions, with its value before the first step.
func stateFields(r checker.Result) []checker.Field {
	lasting, seen := slices.Clone(r.State), map[string]bool{}
	var passing []checker.Field // such as messages; they go last, so that the others keep their places
	for _, field := range lasting {
		seen[field.Name] = true
	}
	for i, step := range r.Trace {
		for _, change := range step.Changes {
			switch field := (checker.Field{Name: change.Field, Value: change.From}); {
			case seen[field.Name]:
			case i == 0 || field.Value != "":
				lasting = append(lasting, field)
			default:
				passing = append(passing, field)
			}
			seen[change.Field] = true
		}
	}
	slices.SortFunc(lasting, func(a, b checker.Field) int { return strings.Compare(a.Name, b.Name) })
	return append(lasting, passing...)
}

// srcdoc returns a timeline as the attribute of a frame.
func srcdoc(draw func(io.Writer) error) (template.HTMLAttr, error) {
	var drawing strings.Builder
	err := draw(&drawing)
	return template.HTMLAttr(`srcdoc="` + html.EscapeString(drawing.String()) + `"`), err
}
