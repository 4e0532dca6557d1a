package model

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Bound is one field of a struct of bounds, as [Definition] describes it.
type Bound struct {
	Name            string
	Help            string
	Value, Min, Max int
}

// ListBounds returns the fields of a struct of bounds.
func ListBounds[B any](bounds B) ([]Bound, error) {
	v := reflect.ValueOf(bounds)
	if v.Kind() != reflect.Struct {
		return nil, fmt.Errorf("bounds must be a struct, not %T", bounds)
	}
	var list []Bound
	for field, value := range v.Fields() {
		bound := Bound{Name: LowerName(field.Name), Help: field.Tag.Get("help")}
		_, err := fmt.Sscanf(field.Tag.Get("range"), "%d..%d", &bound.Min, &bound.Max)
		if err != nil || value.Kind() != reflect.Int || !field.IsExported() {
			return nil, fmt.Errorf("the bound %s must be an exported int with a tag such as `range:\"1..9\"`", field.Name)
		}
		bound.Value = int(value.Int())
		list = append(list, bound)
	}
	return list, nil
}

// SetBounds returns bounds with the named ones changed. It refuses a name that is not among them,
// and a value outside its range.
func SetBounds[B any](bounds B, set map[string]int) (B, error) {
	list, err := ListBounds(bounds)
	if err != nil {
		return bounds, err
	}
	var names []string
	for i, bound := range list {
		names = append(names, bound.Name)
		value, changed := set[bound.Name]
		if !changed {
			value = bound.Value
		}
		if value < bound.Min || value > bound.Max {
			return bounds, fmt.Errorf("%s must be from %d to %d, not %d", bound.Name, bound.Min, bound.Max, value)
		}
		reflect.ValueOf(&bounds).Elem().Field(i).SetInt(int64(value))
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if !slices.Contains(names, name) {
			return bounds, fmt.Errorf("there is no bound %q; the bounds are %s", name, strings.Join(names, ", "))
		}
	}
	return bounds, nil
}
