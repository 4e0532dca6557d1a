// Package deep clones any plain Go value and turns it into a key, unexported fields included. So a
// core needs no code for exploration, and cannot leave a field out of its key by mistake.
//
// A field tagged `explore:"ignore"` is copied shallowly and is no part of the key. Anything else
// that holds a function, a channel or an unsafe pointer is refused with a panic that names its type.
package deep

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// Clone returns a copy that shares nothing mutable with the original. Pointers that were equal are
// equal in the copy, but no two slices or maps share memory.
func Clone[T any](value T) T {
	var c cloner
	c.unshare(reflect.ValueOf(&value).Elem())
	return value
}

type cloner struct{ copies map[pointer]reflect.Value }

// pointer has the type too, since a struct and its first field have one address.
type pointer struct {
	address unsafe.Pointer
	typ     reflect.Type
}

// unshare turns an addressable shallow copy into a deep one.
func (c *cloner) unshare(v reflect.Value) {
	p := planOf(v.Type())
	switch kind := v.Kind(); {
	case !p.shares:
	case kind == reflect.Struct:
		for _, f := range p.fields {
			c.unshare(f.of(v))
		}
	case kind == reflect.Array:
		c.unshareElements(v)
	case v.IsZero():
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		c.unshareElements(v)
	case kind == reflect.Map:
		v.Set(c.cloneMap(v))
	case kind == reflect.Pointer:
		v.Set(c.clonePointer(v))
	case kind == reflect.Interface:
		v.Set(c.clone(v.Elem()))
	default:
		refuse(v.Type())
	}
}

func (c *cloner) clone(v reflect.Value) reflect.Value {
	duplicate := addressable(v)
	c.unshare(duplicate)
	return duplicate
}

func (c *cloner) unshareElements(v reflect.Value) {
	if planOf(v.Type().Elem()).shares {
		for i := range v.Len() {
			c.unshare(v.Index(i))
		}
	}
}

func (c *cloner) cloneMap(v reflect.Value) reflect.Value {
	duplicate := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		duplicate.SetMapIndex(c.clone(key), c.clone(value))
	}
	return duplicate
}

func (c *cloner) clonePointer(v reflect.Value) reflect.Value {
	original := pointer{v.UnsafePointer(), v.Type()}
	duplicate, known := c.copies[original]
	if !known {
		if c.copies == nil {
			c.copies = map[pointer]reflect.Value{}
		}
		duplicate = addressable(v.Elem()).Addr()
		c.copies[original] = duplicate
		c.unshare(duplicate.Elem())
	}
	return duplicate
}

func addressable(v reflect.Value) reflect.Value {
	duplicate := reflect.New(v.Type()).Elem()
	duplicate.Set(v)
	return duplicate
}

func refuse(t reflect.Type) {
	panic(fmt.Errorf("a value of type %v cannot be explored: if it never affects a decision, tag its field `explore:\"ignore\"`", t))
}

// plan is what has been worked out about a type.
type plan struct {
	shares bool    // a shallow copy could share mutable memory
	fields []field // of a struct, without the ignored ones
}

type field struct {
	offset uintptr
	typ    reflect.Type
}

// of returns the field of an addressable struct, settable even if it is not exported.
func (f field) of(v reflect.Value) reflect.Value {
	return reflect.NewAt(f.typ, unsafe.Add(unsafe.Pointer(v.UnsafeAddr()), f.offset)).Elem()
}

var plans sync.Map // from reflect.Type to *plan

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	p := &plan{}
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Tag.Get("explore") != "ignore" {
				p.fields = append(p.fields, field{f.Offset, f.Type})
				p.shares = p.shares || planOf(f.Type).shares
			}
		}
	case reflect.Array:
		p.shares = planOf(t.Elem()).shares
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		p.shares = true
	}
	plans.Store(t, p)
	return p
}
