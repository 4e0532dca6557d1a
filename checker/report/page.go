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
	"text": Text, "diagram": newDiagram, "fields": stateFields, "srcdoc": srcdoc,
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

// stateFields returns each field that a result mentions, with its value before the first step.
func stateFields(r checker.Result) []checker.Field {
	fields, seen := slices.Clone(r.State), map[string]bool{}
	for _, field := range fields {
		seen[field.Name] = true
	}
	for _, step := range r.Trace {
		for _, change := range step.Changes {
			if !seen[change.Field] {
				fields, seen[change.Field] = append(fields, checker.Field{Name: change.Field, Value: change.From}), true
			}
		}
	}
	// Those that come and go, as messages do, go last, so that the others keep their places.
	slices.SortStableFunc(fields, func(a, b checker.Field) int { return strings.Compare(sortKey(a, r), sortKey(b, r)) })
	return fields
}

func sortKey(field checker.Field, r checker.Result) string {
	fromTheStart := field.Value != "" || slices.ContainsFunc(r.Trace[0].Changes, func(c checker.Change) bool { return c.Field == field.Name })
	if fromTheStart {
		return "0" + field.Name
	}
	return "1"
}

// srcdoc returns a timeline as the attribute of a frame.
func srcdoc(draw func(io.Writer) error) (template.HTMLAttr, error) {
	var drawing strings.Builder
	err := draw(&drawing)
	return template.HTMLAttr(`srcdoc="` + html.EscapeString(drawing.String()) + `"`), err
}
