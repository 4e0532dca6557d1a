// Package diff says which fields of a state a step changed.
package diff

import (
	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/model"
)

// Initial returns the fields of a first state that are not zero.
func Initial(fields []model.Field) []checker.Change {
	var changes []checker.Change
	for _, field := range fields {
		if !field.Zero {
			changes = append(changes, checker.Change{Field: field.Name, To: field.Value})
		}
	}
	return changes
}

// Changes returns the fields that differ. A field that only one state has, such as a message in
// flight, is empty on the other side.
func Changes(before, after []model.Field) []checker.Change {
	old, current := values(before), values(after)
	var changes []checker.Change
	for _, field := range after {
		if was, had := old[field.Name]; !had || was != field.Value {
			changes = append(changes, checker.Change{Field: field.Name, From: was, To: field.Value})
		}
	}
	for _, field := range before {
		if _, has := current[field.Name]; !has {
			changes = append(changes, checker.Change{Field: field.Name, From: field.Value})
		}
	}
	return changes
}

func values(fields []model.Field) map[string]string {
	byName := make(map[string]string, len(fields))
	for _, field := range fields {
		byName[field.Name] = field.Value
	}
	return byName
}
