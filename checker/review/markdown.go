package review

import (
	_ "embed" // for the template
	"go/doc/comment"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker/internal/sequence"
	"github.com/handoff-protocols/handoff/checker/report"
)

//go:embed page.md.tmpl
var pageText string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"text": markdownText, "code": markdownCode, "comma": humanize.Comma, "head": sequence.Head, "bounds": report.Bounds[int],
	"sequence": sequenceDiagram, "list": func(items []string) string { return strings.Join(items, ", ") },
}).Parse(pageText))

// packageDoc renders a package comment, starting it "This page specifies" for "Package x specifies".
func packageDoc(doc string) string {
	if words := strings.SplitN(doc, " ", 3); len(words) == 3 && words[0] == "Package" {
		doc = "This page " + words[2]
	}
	printer := comment.Printer{HeadingLevel: 2, HeadingID: func(*comment.Heading) string { return "" }}
	return string(printer.Markdown(new(comment.Parser).Parse(doc)))
}

var markdownText = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "<", "&lt;", "&", "&amp;", "\n", " ",
).Replace

// markdownCode returns a code span for a cell of a table.
func markdownCode(code string) string {
	return "`" + strings.NewReplacer("`", "'", "|", `\|`, "\n", " ").Replace(code) + "`"
}
