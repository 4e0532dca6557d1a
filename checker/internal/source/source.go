// Package source reads the comments and the guards of a spec from its Go files.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"io/fs"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Package is the parsed source of a spec.
type Package struct {
	// Doc is the package comment.
	Doc string

	positions *token.FileSet
	funcs     map[string][]*ast.FuncDecl // by name, whatever the receiver
	types     map[string]*ast.TypeSpec
	constants map[string][]Constant // by type
	texts     map[string]*ast.BasicLit
}

// Parse reads the Go files at the top of a file system, leaving out tests.
func Parse(files fs.FS) (*Package, error) {
	if files == nil {
		return nil, errors.New("the definition has no Source: embed the spec's Go files")
	}
	p := &Package{
		positions: token.NewFileSet(), funcs: map[string][]*ast.FuncDecl{}, types: map[string]*ast.TypeSpec{},
		constants: map[string][]Constant{}, texts: map[string]*ast.BasicLit{},
	}
	names, err := fs.Glob(files, "*.go")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			if err := p.parseFile(files, name); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

func (p *Package) parseFile(files fs.FS, name string) error {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	file, err := parser.ParseFile(p.positions, name, text, parser.ParseComments)
	if err != nil {
		return err
	}
	p.Doc += file.Doc.Text()
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			p.funcs[d.Name.Name] = append(p.funcs[d.Name.Name], d)
		case *ast.GenDecl:
			p.addDeclaration(d)
		}
	}
	return nil
}

func (p *Package) addDeclaration(d *ast.GenDecl) {
	var typeName string // carries over in a block of constants
	for _, spec := range d.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			s.Doc = cmp.Or(s.Doc, d.Doc)
			p.types[s.Name.Name] = s
		case *ast.ValueSpec:
			if len(s.Values) > 0 {
				typeName = p.print(s.Type)
				p.texts[s.Names[0].Name], _ = s.Values[0].(*ast.BasicLit)
			}
			if d.Tok == token.CONST {
				p.constants[typeName] = append(p.constants[typeName], Constant{s.Names[0].Name, oneLine(s.Doc, s.Comment)})
			}
		}
	}
}

// Constant is one value of an enumeration.
type Constant struct{ Name, Doc string }

// Type is a declared type.
type Type struct {
	Doc       string
	Fields    map[string]string // the comment on each field
	Constants []Constant
}

// Type returns what the source says of a type, and whether it declares it.
func (p *Package) Type(name string) (Type, bool) {
	spec, declared := p.types[name]
	if !declared {
		return Type{}, false
	}
	t := Type{Doc: oneLine(spec.Doc), Fields: map[string]string{}, Constants: p.constants[name]}
	if structure, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				t.Fields[name.Name] = oneLine(field.Doc, field.Comment)
			}
		}
	}
	return t, true
}

// Func is a declared function or method.
type Func struct {
	Name      string // with the type of its receiver, if it has one
	Doc, File string
	Line      int
	decl      *ast.FuncDecl
}

// Func finds the declaration of a function value. It fails for a closure.
func (p *Package) Func(value reflect.Value) (Func, error) {
	full := runtime.FuncForPC(value.Pointer()).Name()
	name := full[strings.LastIndex(full, ".")+1:]
	for _, d := range p.funcs[name] {
		if d.Recv == nil || strings.HasSuffix(strings.Replace(full, ")", "", 1), p.print(d.Recv.List[0].Type)+"."+name) {
			return p.describe(d), nil
		}
	}
	return Func{}, fmt.Errorf("%s is not a named function or method in the spec's Source", full)
}

// Mentioning returns the functions that have a string among their literals, in the order of the source.
func (p *Package) Mentioning(text string) (found []Func) {
	for _, d := range slices.Concat(slices.Collect(maps.Values(p.funcs))...) {
		for node := range ast.Preorder(d) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Value == strconv.Quote(text) && d.Name.Name != "String" {
				found = append(found, p.describe(d))
				break
			}
		}
	}
	slices.SortFunc(found, func(a, b Func) int { return cmp.Compare(a.decl.Pos(), b.decl.Pos()) })
	return found
}

func (p *Package) describe(d *ast.FuncDecl) Func {
	at := p.positions.Position(d.Pos())
	f := Func{Name: d.Name.Name, Doc: oneLine(d.Doc), File: at.Filename, Line: at.Line, decl: d}
	if d.Recv != nil {
		f.Name = strings.TrimPrefix(p.print(d.Recv.List[0].Type), "*") + "." + f.Name
	}
	return f
}

func (p *Package) print(node ast.Node) string {
	var b strings.Builder
	_ = printer.Fprint(&b, p.positions, node) // a missing node prints as nothing
	return strings.Join(strings.Fields(b.String()), " ")
}

func oneLine(comments ...*ast.CommentGroup) string {
	var words []string
	for _, comment := range comments {
		words = append(words, strings.Fields(comment.Text())...)
	}
	return strings.Join(words, " ")
}
