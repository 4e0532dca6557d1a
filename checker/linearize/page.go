package linearize

import (
	_ "embed"
	"html"
	"html/template"
	"io"
	"strings"
)

//go:embed page.html
var pageText string

var page = template.Must(template.New("page").Funcs(template.FuncMap{"srcdoc": Timeline.srcdoc}).Parse(pageText))

// WritePage writes reports as one self-contained HTML page, each with its explanation and
// timeline. Its size does not depend on the size of the histories.
func WritePage(w io.Writer, reports ...Report) error { return page.Execute(w, reports) }

// srcdoc returns Porcupine's page as the attribute of a frame, or nothing if there is no timeline.
func (t Timeline) srcdoc() (template.HTMLAttr, error) {
	if t.draw == nil {
		return "", nil
	}
	var drawing strings.Builder
	err := t.draw(&drawing)
	return template.HTMLAttr(`srcdoc="` + html.EscapeString(drawing.String()) + `"`), err
}
