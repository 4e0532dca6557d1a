package review

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/internal/source"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/model"
)

// Site says where a spec's page belongs. The page is in a folder at the top of a repository, and
// the folders here are given from that top.
type Site struct {
	Program string // the command that checks the spec
	Folder  string // of the spec
	Cores   Code
	Kept    Kept
}

// Kept says where the failures found earlier are. Each is taken again, and only a guard that has
// none, or whose failure no longer holds, is explored. With the zero value every guard is.
type Kept struct {
	Pages fs.FS // the folder of pages as it stands
	Only  bool  // such a guard is an error instead, which keeps a test quick
}

// Code is the Go package that records a spec's steps, if there is one.
type Code struct {
	Folder string
	Source fs.FS
}

// Unexplained is what a page says of a guard that no rule needs and that has no defence.
const Unexplained = "Nothing explains this."

// Files are the contents of files, by their paths within the folder of pages.
type Files map[string]string

// Page checks a spec within its default bounds and returns two files: its page, NAME.md, and the
// shortest failure without each guard, failures/NAME.jsonl. A spec that does not pass gets no page.
// If the work is cut short, the failures found so far come with the error.
func Page[S, B any](ctx context.Context, d model.Definition[S, B], site Site, options explore.Options) (Files, error) {
	p, err := describe(d, site)
	if err != nil {
		return nil, err
	}
	if err := addRuns(ctx, p, d, options); err != nil {
		return nil, err
	}
	kept := "failures/" + p.Name + ".jsonl"
	var earlier []byte
	if site.Kept.Pages != nil {
		earlier, _ = fs.ReadFile(site.Kept.Pages, kept) // there may be none
	}
	failures, err := findFailures(ctx, d, readFailures(string(earlier)), site.Kept.Only, options)
	files := Files{}
	if len(failures) > 0 {
		files[kept] = writeFailures(failures)
	}
	if err != nil {
		return files, err
	}
	p.addFailures(failures, d.Defences)
	var text strings.Builder
	err = pageTemplate.Execute(&text, p)
	files[p.Name+".md"] = text.String()
	return files, err
}

type page struct {
	Site
	Name, Doc string
	Types     []typeView
	Messages  []typeView
	Roles     []roleView
	Parts     map[string][]string // the actions taken from each other spec
	Rules     []ruleView
	Fairness  map[string][]string // the actions that have each kind
	Diagrams  []diagramView
	Run       []checker.Step
	Bounds    []model.Bound
	Result    checker.Result
	Guards    int
	Needed    []neededView
	Spare     []spareView
	Bugs      []bugView
	Story     *story // of the first bug

	code code
}

type diagramView struct{ Role, Mermaid string }

// neededView is a rule, and the guards without which it breaks.
type neededView struct {
	Rule     string
	Failures []failure
}

// spareView is a reason to keep guards that no rule needs.
type spareView struct {
	Reason string
	Guards []string
}

type bugView struct{ ID, Story, Rule string }

// describe fills in the parts of a page that need no exploration.
func describe[S, B any](d model.Definition[S, B], site Site) (p *page, err error) {
	specCode, cores := code{folder: site.Folder}, code{folder: site.Cores.Folder}
	if specCode.Package, err = source.Parse(d.Source); err == nil && site.Cores.Source != nil {
		cores.Package, err = source.Parse(site.Cores.Source)
	}
	if err != nil {
		return nil, err
	}
	spec := d.Spec(d.Bounds)
	p = &page{Site: site, code: specCode, Name: spec.Name, Doc: packageDoc(specCode.Doc), Rules: ruleViews(spec, specCode)}
	p.Types, p.Messages = typeViews(specCode.Package, spec)
	p.Parts = actionsBy(spec.Actions, func(action model.About) string { return action.From })
	p.Fairness = actionsBy(ownActions(spec), func(action model.About) string { return action.Fairness.String() })
	for _, bug := range d.Bugs {
		p.Bugs = append(p.Bugs, bugView{bug.ID, bug.Story, bug.Rule})
	}
	if p.Roles, err = roleViews(spec, specCode, cores); err == nil {
		p.Bounds, err = model.ListBounds(d.Bounds)
	}
	return p, err
}

// addRuns adds the check of the spec, its diagrams, and the story of its first bug.
func addRuns[S, B any](ctx context.Context, p *page, d model.Definition[S, B], options explore.Options) error {
	spec := d.Spec(d.Bounds)
	result, diagrams, err := exploreWithPhases(ctx, spec, d.Outline.Phases, options)
	if err != nil {
		return err
	}
	if p.Result = result; result.Verdict != checker.OK {
		return fmt.Errorf("the spec does not pass its check:\n%s", report.Text(result))
	}
	for _, diagram := range diagrams {
		p.Diagrams = append(p.Diagrams, diagramView{diagram.role, stateDiagram(diagram)})
	}
	if p.Run, err = normalRun(ctx, spec, d.Outline.Run); err != nil || len(d.Bugs) == 0 {
		return err
	}
	p.Story, err = tell(ctx, d, d.Bugs[0], p.code, options)
	return err
}

// addFailures groups the guards by what breaks without them, or by why they stay.
func (p *page) addFailures(failures []failure, defences map[string]string) {
	var rules, reasons []string
	for _, f := range failures {
		if f.needed() {
			at := position(&rules, f.Breaks)
			if at == len(p.Needed) {
				p.Needed = append(p.Needed, neededView{Rule: f.Breaks})
			}
			p.Needed[at].Failures = append(p.Needed[at].Failures, f)
			continue
		}
		action, name, _ := strings.Cut(f.Guard, ": ")
		reason := cmp.Or(guard{action, name}.defence(defences), Unexplained)
		at := position(&reasons, reason)
		if at == len(p.Spare) {
			p.Spare = append(p.Spare, spareView{Reason: reason})
		}
		p.Spare[at].Guards = append(p.Spare[at].Guards, f.Guard)
	}
	p.Guards = len(failures)
}

// SpareGuards is the number of guards that no rule needs.
func (p *page) SpareGuards() (n int) {
	for _, spare := range p.Spare {
		n += len(spare.Guards)
	}
	return n
}
