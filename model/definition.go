package model

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// Definition is a spec with adjustable bounds and known bugs. It is what the command line checks
// and what a spec's page is made from.
type Definition[S, B any] struct {
	// Bounds are the default bounds: a struct of ints, each tagged with its range and its meaning:
	//
	//	Crashes int `range:"0..9" help:"leader changes"`
	Bounds B
	// Spec builds the spec for some bounds.
	Spec func(B) Spec[S]
	Bugs []Bug[S]
	// Defences explains each guard that no rule needs on its own. A key is "Action: guard".
	Defences map[string]string
	// Source holds the spec's Go files, whose comments and guards make its page.
	Source fs.FS
}

// Bug is a known failure, as a change to a correct spec.
type Bug[S any] struct {
	ID    string
	Story string // what happens
	Rule  string // the rule that catches it
	Edits []Edit[S]
}

// Build returns the spec for the default bounds as changed by set, with a bug if one is named.
func (d Definition[S, B]) Build(set map[string]int, bug string) (Spec[S], error) {
	bounds, err := SetBounds(d.Bounds, set)
	if err != nil {
		return Spec[S]{}, err
	}
	spec := d.Spec(bounds)
	if bug == "" {
		return spec, nil
	}
	var known []string
	for _, candidate := range d.Bugs {
		if strings.EqualFold(candidate.ID, bug) {
			return spec.With(candidate.Edits...)
		}
		known = append(known, candidate.ID)
	}
	if len(known) == 0 {
		return Spec[S]{}, fmt.Errorf("%s has no known bugs", spec.Name)
	}
	return Spec[S]{}, fmt.Errorf("%s has no bug %q; it has %s", spec.Name, bug, strings.Join(known, ", "))
}

// Edit is one change to the actions of a spec. Make one with [Waive], [Replace], [Add] or [Remove].
type Edit[S any] func(actions []Action[S]) ([]Action[S], error)

// Edits lists edits.
func Edits[S any](edits ...Edit[S]) []Edit[S] { return edits }

// With returns a variant of the spec. The rules stay as they are.
func (spec Spec[S]) With(edits ...Edit[S]) (Spec[S], error) {
	spec.Actions = slices.Clone(spec.Actions)
	for _, edit := range edits {
		var err error
		if spec.Actions, err = edit(spec.Actions); err != nil {
			return Spec[S]{}, err
		}
	}
	return spec, nil
}

// Waive makes an action ignore one of its guards.
func Waive[S any](action, guard string) Edit[S] {
	return editOne(action, func(old Action[S]) []Action[S] {
		waived := map[string]bool{guard: true}
		maps.Copy(waived, old.waived)
		old.waived = waived
		return Actions(old)
	})
}

// Replace gives an action another body. Its role and its fairness stay.
func Replace[S any](with Action[S]) Edit[S] {
	return editOne(with.Name, func(old Action[S]) []Action[S] {
		replacement := with
		replacement.Role, replacement.Fairness, replacement.Environment = old.Role, old.Fairness, old.Environment
		return Actions(replacement)
	})
}

// Remove takes an action away.
func Remove[S any](action string) Edit[S] {
	return editOne(action, func(Action[S]) []Action[S] { return nil })
}

// Add gives a role another action.
func Add[S any](role string, action Action[S]) Edit[S] {
	return func(actions []Action[S]) ([]Action[S], error) {
		return append(actions, By(role, action)...), nil
	}
}

func editOne[S any](name string, change func(Action[S]) []Action[S]) Edit[S] {
	return func(actions []Action[S]) ([]Action[S], error) {
		i := slices.IndexFunc(actions, func(action Action[S]) bool { return action.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no action %s to change", name)
		}
		return slices.Replace(actions, i, i+1, change(actions[i])...), nil
	}
}
