package model

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Symmetry says that some values of one type differ only in name. Make one with [Interchangeable].
type Symmetry struct {
	typ    reflect.Type
	values []uint8
}

// Interchangeable declares that exchanging any of these identifiers, everywhere in a state, gives a
// state that behaves alike. The explorer then visits one state of each such family.
//
// It finds the identifiers in fields, sets, queues and messages by their type. An array that they
// index needs a tag, with one name or a blank for each of its dimensions:
//
//	Managers [12]Status `index:"Manager"`
//
// Other values of the type, such as one for "nobody", keep their meaning.
func Interchangeable[N ~uint8](values ...N) Symmetry {
	s := Symmetry{typ: reflect.TypeFor[N]()}
	for _, value := range values {
		s.values = append(s.values, uint8(value))
	}
	slices.Sort(s.values)
	s.values = slices.Compact(s.values)
	return s
}

// Symmetries lists symmetries.
func Symmetries(symmetries ...Symmetry) []Symmetry { return symmetries }

// maxNames is the most identifiers whose renamings a uint64 can number.
const maxNames = 20

// atlas says where a type of state holds interchangeable identifiers. It calls each a name, and
// numbers the names of all families in one range.
type atlas struct {
	families  []*family
	values    []uint8 // of each name
	renamings uint64  // ways to exchange the names
	cells     []cell
	networks  []sortedNetwork
	classes   map[string]uint64
	related   bool // some cell or message may say something about two names
}

// family is the names of one type.
type family struct {
	typ        reflect.Type
	first, end int
	names      [256]int8 // for each value, or -1
	members    uint32    // the values, as a Set has them
}

// cell is a byte of the state, or a Set, that a renaming moves or changes.
type cell struct {
	offset int
	owners []owner
	holds  *family // nil for a byte that only moves
	isSet  bool
	class  uint64 // equal for cells that a renaming may exchange

	// A name in a queue is there only if the byte at lengthAt is above position.
	lengthAt, position int
}

// owner is a name that indexes an array around a cell.
type owner struct{ name, stride int }

// sortedNetwork is a network whose order a renaming may upset.
type sortedNetwork struct {
	items, length int
	shape         *shape
}

func newAtlas(state reflect.Type, symmetries []Symmetry) (*atlas, error) {
	a := &atlas{renamings: 1, classes: map[string]uint64{}}
	for _, s := range symmetries {
		if s.typ == nil || s.typ.PkgPath() == "" || a.family(s.typ) != nil {
			return nil, fmt.Errorf("interchangeable identifiers need a type of their own, declared once; %v is not", s.typ)
		}
		if len(a.values)+len(s.values) > maxNames {
			return nil, fmt.Errorf("a spec may have %d interchangeable identifiers at most", maxNames)
		}
		a.addFamily(s)
	}
	return a, a.chart(state, cell{position: -1}, state.Name(), nil)
}

func (a *atlas) addFamily(s Symmetry) {
	f := &family{typ: s.typ, first: len(a.values), end: len(a.values) + len(s.values)}
	for value := range f.names {
		f.names[value] = -1
	}
	for i, value := range s.values {
		f.names[value], f.members = int8(f.first+i), f.members|1<<value
		a.renamings *= uint64(i + 1)
	}
	a.families, a.values = append(a.families, f), append(a.values, s.values...)
}

func (a *atlas) family(t reflect.Type) *family {
	for _, f := range a.families {
		if f.typ == t {
			return f
		}
	}
	return nil
}

// The containers, whatever they hold.
type (
	anySet   interface{ element() reflect.Type }
	anyQueue interface{ isQueue() }
)

func (Set[E]) element() reflect.Type { return reflect.TypeFor[E]() }
func (*Queue[E, A]) isQueue()        {}

// is reports whether t is one of our containers itself, rather than a struct that embeds one.
func is[C any](t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[Step]().PkgPath() && reflect.PointerTo(t).Implements(reflect.TypeFor[C]())
}

// chart adds the cells of a value that lies at c. The path names it, without the indices that a
// renaming changes, and indexedBy has the tag's names for its dimensions.
func (a *atlas) chart(t reflect.Type, c cell, path string, indexedBy []string) error {
	switch {
	case is[anySet](t):
		c.holds = a.family(reflect.Zero(t).Interface().(anySet).element())
		c.isSet = c.holds != nil
	case is[anyNetwork](t):
		return a.chartNetwork(t.Field(0).Type, c, path)
	case is[anyQueue](t):
		return a.chartQueue(t, c, path, true)
	case t.Kind() == reflect.Array:
		return a.chartArray(t, c, path, indexedBy)
	case t.Kind() == reflect.Struct:
		return a.chartStruct(t, c, path)
	default:
		c.holds = a.family(t)
	}
	if c.holds != nil {
		a.add(c, path)
		return nil
	}
	for i := 0; i < int(t.Size()) && len(c.owners) > 0; i++ {
		a.add(c.at(uintptr(i)), fmt.Sprint(path, "+", i))
	}
	return nil
}

func (c cell) at(offset uintptr) cell {
	c.offset += int(offset)
	return c
}

func (a *atlas) add(c cell, path string) {
	if a.classes[path] == 0 {
		a.classes[path] = mix(uint64(len(a.classes)), 0)
	}
	c.class = a.classes[path]
	a.related = a.related || len(c.owners) > 1 || c.holds != nil && (len(c.owners) > 0 || c.position >= 0)
	a.cells = append(a.cells, c)
}

func (a *atlas) chartStruct(t reflect.Type, c cell, path string) error {
	for field := range t.Fields() {
		if field.Name == "_" {
			continue
		}
		if err := a.chart(field.Type, c.at(field.Offset), path+"."+field.Name, strings.Split(field.Tag.Get("index"), ",")); err != nil {
			return err
		}
	}
	return nil
}

func (a *atlas) chartArray(t reflect.Type, c cell, path string, indexedBy []string) error {
	var index *family
	if len(indexedBy) > 0 {
		if at := slices.IndexFunc(a.families, func(f *family) bool { return f.typ.Name() == strings.TrimSpace(indexedBy[0]) }); at >= 0 {
			index = a.families[at]
		}
		indexedBy = indexedBy[1:]
	}
	if index != nil && index.end > index.first && int(a.values[index.end-1]) >= t.Len() {
		return fmt.Errorf("%s has no element for the %s %d", path, index.typ.Name(), a.values[index.end-1])
	}
	for i := range t.Len() {
		element, elementPath := c.at(uintptr(i)*t.Elem().Size()), fmt.Sprintf("%s[%d]", path, i)
		if index != nil && i < len(index.names) && index.names[i] >= 0 {
			element.owners, elementPath = append(slices.Clip(c.owners), owner{int(index.names[i]), int(t.Elem().Size())}), path+"[]"
		}
		if err := a.chart(t.Elem(), element, elementPath, indexedBy); err != nil {
			return err
		}
	}
	return nil
}

func (a *atlas) chartQueue(t reflect.Type, c cell, path string, ordered bool) error {
	items, length := t.Field(0).Type, t.Field(1)
	for i := range items.Len() {
		item, itemPath := c.at(uintptr(i)*items.Elem().Size()), path+"[]"
		if item.lengthAt, item.position = c.offset+int(length.Offset), i; ordered {
			itemPath = fmt.Sprintf("%s[%d]", path, i)
		}
		if err := a.chart(items.Elem(), item, itemPath, nil); err != nil {
			return err
		}
	}
	return a.chart(length.Type, c.at(length.Offset), path+".length", nil)
}

func (a *atlas) chartNetwork(flight reflect.Type, c cell, path string) error {
	shape, err := shapeFor(flight.Field(0).Type.Elem())
	if err != nil {
		return err
	}
	a.networks = append(a.networks, sortedNetwork{c.offset, c.offset + int(flight.Field(1).Offset), shape})
	return a.chartQueue(flight, c, path, false)
}
