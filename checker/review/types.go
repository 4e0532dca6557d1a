package review

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker/internal/source"
	"github.com/handoff-protocols/handoff/model"
)

type typeView struct {
	Name, Doc string
	Fields    []fieldView
	Constants []source.Constant
}

type fieldView struct{ Name, Type, Doc string }

// typeViews returns the types that make up the state, from the outside in, and the messages.
func typeViews[S any](pkg *source.Package, spec model.Spec[S]) (state, messages []typeView) {
	queue := []reflect.Type{reflect.TypeFor[S]()}
	for i := 0; i < len(queue); i++ {
		if view, declared := viewOf(pkg, queue[i]); declared && queue[i].PkgPath() == queue[0].PkgPath() && len(view.Fields)+len(view.Constants) > 0 {
			state = append(state, view)
			for _, inner := range innerTypes(queue[i]) {
				if !slices.Contains(queue, inner) {
					queue = append(queue, inner)
				}
			}
		}
	}
	for _, action := range spec.Actions {
		view, declared := viewOf(pkg, action.Param)
		if action.Receives && declared && !slices.ContainsFunc(messages, func(m typeView) bool { return m.Name == view.Name }) {
			messages = append(messages, view)
		}
	}
	return state, messages
}

func innerTypes(t reflect.Type) (types []reflect.Type) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		inner := field.Type
		for inner.Kind() == reflect.Array && inner.Name() == "" {
			inner = inner.Elem()
		}
		types = append(types, inner)
	}
	return types
}

func viewOf(pkg *source.Package, t reflect.Type) (typeView, bool) {
	declared, found := pkg.Type(t.Name())
	view := typeView{Name: t.Name(), Doc: declared.Doc, Constants: declared.Constants}
	if !found || t.Kind() != reflect.Struct {
		return view, found
	}
	for field := range t.Fields() {
		if name := typeName(field.Type); !strings.HasPrefix(name, "Network") { // the messages have a table of their own
			doc := strings.TrimSpace(declared.Fields[field.Name] + " " + field.Tag.Get("model"))
			if inner, _ := pkg.Type(field.Type.Name()); doc == "" && len(inner.Fields) > 0 && field.Type.PkgPath() == t.PkgPath() {
				doc = inner.Doc
			}
			view.Fields = append(view.Fields, fieldView{field.Name, name, doc})
		}
	}
	return view, true
}

// paramName is empty for an action without a parameter.
func paramName(t reflect.Type) string {
	if t.Name() == "" {
		return ""
	}
	return typeName(t)
}

// typeName leaves out packages and the capacities of containers.
func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Array && t.Name() == "" {
		return fmt.Sprintf("[%d]%s", t.Len(), typeName(t.Elem()))
	}
	container, arguments, generic := strings.Cut(t.Name(), "[")
	if !generic {
		return cmp.Or(container, t.String())
	}
	element := arguments[:strings.IndexAny(arguments, ",]")]
	return container + " of " + element[strings.LastIndex(element, ".")+1:]
}
