package source

import (
	"errors"
	"fmt"
	"go/ast"
	"slices"
	"strconv"
	"strings"
)

// Guard is a call of Step.Need.
type Guard struct{ Name, Condition string }

// Guards returns the guards of an action in order, with those of the helpers to which it passes its step.
func (p *Package) Guards(action Func) ([]Guard, error) {
	search := guardSearch{Package: p}
	search.within(action.decl)
	return search.found, search.err
}

type guardSearch struct {
	*Package
	visited []*ast.FuncDecl
	found   []Guard
	err     error
}

func (s *guardSearch) within(d *ast.FuncDecl) {
	step := s.stepParameter(d)
	if step == "" || slices.Contains(s.visited, d) {
		return
	}
	s.visited = append(s.visited, d)
	for node := range ast.Preorder(d.Body) {
		call, ok := node.(*ast.CallExpr)
		switch {
		case !ok:
		case s.print(call.Fun) == step+".Need":
			s.add(call)
		case slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return s.print(arg) == step }):
			s.follow(call, d)
		}
	}
}

func (s *guardSearch) add(call *ast.CallExpr) {
	literal := s.print(call.Args[0])
	if constant := s.texts[literal]; constant != nil {
		literal = constant.Value
	}
	name, err := strconv.Unquote(literal)
	if err != nil {
		s.fail(call, "the name of a guard must be a string or a constant")
	} else if !slices.ContainsFunc(s.found, func(g Guard) bool { return g.Name == name }) {
		s.found = append(s.found, Guard{name, s.print(call.Args[1])})
	}
}

func (s *guardSearch) follow(call *ast.CallExpr, caller *ast.FuncDecl) {
	callee := s.print(call.Fun)
	helpers := slices.DeleteFunc(slices.Clone(s.funcs[callee[strings.LastIndex(callee, ".")+1:]]),
		func(d *ast.FuncDecl) bool { return d == caller || s.stepParameter(d) == "" })
	if len(helpers) > 1 {
		s.fail(call, "two functions that take a step share this name")
	} else if len(helpers) == 1 {
		s.within(helpers[0])
	}
}

// stepParameter returns the name of a function's *model.Step, if it has one.
func (s *guardSearch) stepParameter(d *ast.FuncDecl) string {
	for _, parameter := range d.Type.Params.List {
		if s.print(parameter.Type) == "*model.Step" && len(parameter.Names) > 0 {
			return parameter.Names[0].Name
		}
	}
	return ""
}

func (s *guardSearch) fail(at ast.Node, why string) {
	s.err = errors.Join(s.err, fmt.Errorf("%v: %s", s.positions.Position(at.Pos()), why))
}
