package model

import (
	"cmp"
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
	// Defences explains each guard that no rule needs on its own. A key is "Action: guard", or
	// the name of a guard in every action that has it.
	Defences map[string]string
	// GuardBounds are further bounds in which to look for a failure when a guard is waived.
	GuardBounds []B
	// Outline shapes the diagrams on the page. Without it there are none.
	Outline Outline[S]
	// Source holds the spec's Go files, whose comments and guards make its page.
	Source fs.FS
}

// Bug is a known failure, as a change to a correct spec.
type Bug[S any] struct {
	ID    string
	Story string // what happens
	Rule  string // the rule that catches it
	Edits []Edit[S]
	// Set changes the bounds, if the default ones leave no room for the failure.
	Set map[string]int
}

// Build returns the spec for the default bounds as changed by set, with a bug if one is named.
func (d Definition[S, B]) Build(set map[string]int, bugID string) (Spec[S], error) {
	bounds, err := d.BoundsFor(set, bugID)
	if err != nil {
		return Spec[S]{}, err
	}
	bug, _ := d.bug(bugID)
	return d.Spec(bounds).With(bug.Edits...)
}

// BoundsFor returns the bounds that Build uses: the defaults, then the bug's, then those in set.
func (d Definition[S, B]) BoundsFor(set map[string]int, bugID string) (B, error) {
	bug, err := d.bug(bugID)
	if err != nil {
		return d.Bounds, err
	}
	all := map[string]int{}
	maps.Copy(all, bug.Set)
	maps.Copy(all, set)
	return SetBounds(d.Bounds, all)
}

func (d Definition[S, B]) bug(id string) (Bug[S], error) {
	var known []string
	for _, bug := range d.Bugs {
		if strings.EqualFold(bug.ID, id) {
			return bug, nil
		}
		known = append(known, bug.ID)
	}
	if id == "" {
		return Bug[S]{}, nil
	}
	return Bug[S]{}, fmt.Errorf("there is no bug %q; the known bugs of this spec are: %s", id, cmp.Or(strings.Join(known, ", "), "none"))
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
