package model

import (
	"fmt"
	"reflect"
	"unsafe"
)

// significant returns, for each byte of a flat type, whether it belongs to a field. The rest is
// padding, which Go leaves undefined. A type that is not flat is refused with the field's name.
func significant(t reflect.Type) ([]bool, error) {
	used := make([]bool, t.Size())
	return used, markSignificant(t, t.Name(), used)
}

func markSignificant(t reflect.Type, path string, used []bool) error {
	switch t.Kind() {
	case reflect.Bool,
		reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		for i := range t.Size() {
			used[i] = true
		}
	case reflect.Array:
		for i := range t.Len() {
			if err := markSignificant(t.Elem(), fmt.Sprintf("%s[%d]", path, i), used[uintptr(i)*t.Elem().Size():]); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Name == "_" {
				continue
			}
			if err := markSignificant(field.Type, path+"."+field.Name, used[field.Offset:]); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("%s is of type %v, which cannot be fingerprinted safely: use booleans, integers, "+
			"arrays and structs, or implement model.Keyed", path, t)
	}
	return nil
}

// offsets returns the positions at which used has the given value.
func offsets(used []bool, value bool) []int {
	var found []int
	for i := range used {
		if used[i] == value {
			found = append(found, i)
		}
	}
	return found
}

// place is a field of a struct, at any depth.
type place struct {
	offset uintptr
	typ    reflect.Type
}

// find returns the fields of t, and of the structs nested in it, that implement an interface or
// have a type.
func find(t, wanted reflect.Type) []place {
	if t == wanted || wanted.Kind() == reflect.Interface && reflect.PointerTo(t).Implements(wanted) {
		return []place{{0, t}}
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var found []place
	for field := range t.Fields() {
		for _, inner := range find(field.Type, wanted) {
			found = append(found, place{field.Offset + inner.offset, inner.typ})
		}
	}
	return found
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// fieldAt returns the field of type F that lies at an offset in *value.
func fieldAt[F, T any](value *T, offset uintptr) *F {
	return (*F)(unsafe.Add(unsafe.Pointer(value), offset))
}
