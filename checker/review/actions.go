package review

import (
	"fmt"
	"path"
	"slices"

	"github.com/handoff-protocols/handoff/checker/internal/source"
	"github.com/handoff-protocols/handoff/model"
)

type roleView struct {
	Name    string
	Actions []actionView
}

type actionView struct {
	model.About
	Doc, Link, Param string
	Guards           []source.Guard
	Recorders        []link // the functions of the implementation that record it
}

type link struct{ Text, URL string }

type ruleView struct {
	Name, Link string
	Kind       model.RuleKind
}

// code is a parsed package, and the way to it from a page.
type code struct {
	*source.Package
	folder string
}

func (c code) file(f source.Func) string { return path.Join("..", c.folder, f.File) }

func (c code) line(f source.Func) string { return fmt.Sprintf("%s#L%d", c.file(f), f.Line) }

// recorders links to files rather than lines, so that the page outlasts most changes to them.
func (c code) recorders(action string) (links []link) {
	if c.Package == nil {
		return nil
	}
	for _, f := range c.Mentioning(action) {
		links = append(links, link{f.Name, c.file(f)})
	}
	return links
}

func roleViews[S any](spec model.Spec[S], specCode, cores code) ([]roleView, error) {
	var roles []roleView
	for _, action := range ownActions(spec) {
		declaration, guards, err := readAction(specCode.Package, action.About)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(roles, func(role roleView) bool { return role.Name == action.Role })
		if at < 0 {
			at, roles = len(roles), append(roles, roleView{Name: action.Role})
		}
		view := actionView{action.About, declaration.Doc, specCode.line(declaration), paramName(action.Param), guards, cores.recorders(action.Name)}
		roles[at].Actions = append(roles[at].Actions, view)
	}
	return roles, nil
}

// actionsBy lists the names of some actions under a key for each.
func actionsBy[S any](actions []model.Action[S], key func(model.About) string) map[string][]string {
	names := map[string][]string{}
	for _, action := range actions {
		if k := key(action.About); k != "" {
			names[k] = append(names[k], action.Name)
		}
	}
	return names
}

func ruleViews[S any](spec model.Spec[S], specCode code) []ruleView {
	var rules []ruleView
	for _, rule := range spec.Rules {
		view := ruleView{Name: rule.Name, Kind: rule.Kind}
		if declaration, err := specCode.Func(rule.Funcs[len(rule.Funcs)-1]); err == nil { // a closure gets no link
			view.Link = specCode.line(declaration)
		}
		rules = append(rules, view)
	}
	return rules
}
