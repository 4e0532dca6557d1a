package review

import (
	"context"
	_ "embed" // for the template
	"fmt"
	"go/doc/comment"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/internal/source"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/model"
)

//go:embed page.md.tmpl
var pageText string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"text": markdownText, "code": markdownCode, "comma": humanize.Comma,
}).Parse(pageText))

type page struct {
	Name, Doc string
	Types     []typeView
	Messages  []typeView
	Roles     []roleView
	Parts     map[string][]string // the actions taken from each other spec
	Rules     []ruleView
	Bounds    []model.Bound
	Result    checker.Result
	Defences  [][2]string
	Bugs      []bugView
}

type roleView struct {
	Name    string
	Actions []actionView
}

type actionView struct {
	model.About
	Doc, Link, Param string
	Guards           []source.Guard
}

type ruleView struct {
	Name, Link string
	Kind       model.RuleKind
}

type bugView struct {
	ID, Story, Rule string
	Trace           []checker.Step // for the first bug only
}

// Page checks a spec within its default bounds and returns its page, in Markdown. The page links to
// the spec's files under sourcePath. A spec that does not pass gets no page.
func Page[S, B any](ctx context.Context, d model.Definition[S, B], sourcePath string, options explore.Options) (string, error) {
	pkg, err := source.Parse(d.Source)
	if err != nil {
		return "", err
	}
	spec := d.Spec(d.Bounds)
	link := func(f source.Func) string { return fmt.Sprintf("%s#L%d", path.Join(sourcePath, f.File), f.Line) }
	p := page{Name: spec.Name, Doc: packageDoc(pkg.Doc), Rules: ruleViews(pkg, spec, link), Parts: partViews(spec)}
	p.Types, p.Messages = typeViews(pkg, spec)
	for _, key := range slices.Sorted(maps.Keys(d.Defences)) {
		p.Defences = append(p.Defences, [2]string{key, d.Defences[key]})
	}
	if p.Roles, err = roleViews(pkg, spec, link); err != nil {
		return "", err
	}
	if p.Bounds, err = model.ListBounds(d.Bounds); err != nil {
		return "", err
	}
	if p.Result = explore.Spec(ctx, spec, options); p.Result.Verdict != checker.OK {
		return "", fmt.Errorf("the spec does not pass its check:\n%s", report.Text(p.Result))
	}
	if p.Bugs, err = bugViews(ctx, d, options); err != nil {
		return "", err
	}
	var b strings.Builder
	err = pageTemplate.Execute(&b, p)
	return b.String(), err
}

func roleViews[S any](pkg *source.Package, spec model.Spec[S], link func(source.Func) string) ([]roleView, error) {
	var roles []roleView
	for _, action := range ownActions(spec) {
		declaration, guards, err := readAction(pkg, action.About)
		if err != nil {
			return nil, err
		}
		if len(roles) == 0 || roles[len(roles)-1].Name != action.Role {
			roles = append(roles, roleView{Name: action.Role})
		}
		role := &roles[len(roles)-1]
		role.Actions = append(role.Actions, actionView{action.About, declaration.Doc, link(declaration), paramName(action.Param), guards})
	}
	return roles, nil
}

func partViews[S any](spec model.Spec[S]) map[string][]string {
	parts := map[string][]string{}
	for _, action := range spec.Actions {
		if action.From != "" {
			parts[action.From] = append(parts[action.From], action.Name)
		}
	}
	return parts
}

func ruleViews[S any](pkg *source.Package, spec model.Spec[S], link func(source.Func) string) []ruleView {
	var rules []ruleView
	for _, rule := range spec.Rules {
		view := ruleView{Name: rule.Name, Kind: rule.Kind}
		if declaration, err := pkg.Func(rule.Funcs[len(rule.Funcs)-1]); err == nil { // a closure gets no link
			view.Link = link(declaration)
		}
		rules = append(rules, view)
	}
	return rules
}

func bugViews[S, B any](ctx context.Context, d model.Definition[S, B], options explore.Options) ([]bugView, error) {
	var bugs []bugView
	for _, bug := range d.Bugs {
		bugs = append(bugs, bugView{ID: bug.ID, Story: bug.Story, Rule: bug.Rule})
	}
	if len(bugs) == 0 {
		return nil, nil
	}
	variant, err := d.Build(nil, bugs[0].ID)
	if err != nil {
		return nil, err
	}
	result := explore.Spec(ctx, variant, options)
	if result.Rule != bugs[0].Rule {
		return nil, fmt.Errorf("%s is not caught by its rule:\n%s", bugs[0].ID, report.Text(result))
	}
	bugs[0].Trace = result.Trace[1:]
	return bugs, nil
}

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
