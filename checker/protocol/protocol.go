// Package protocol puts a spec and its cores behind one type, whatever their types of state.
//
// [New] wraps a spec's definition and [NewCores] the world of its implementation. Package cli gives
// a list of protocols the command line, and a test can call their methods itself.
package protocol

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/review"
	"github.com/handoff-protocols/handoff/model"
)

// Protocol is a spec, and its cores if it has any.
type Protocol struct {
	Name   string
	Bounds []model.Bound
	Bugs   []Bug
	Cores  *Cores
	// Specs judge the steps that the cores record. New fills in the protocol's own.
	Specs []conform.Spec
	// Models are the sequential models that its histories need, beyond those built into replay.
	Models []replay.Model
	// Program starts the commands that replay a violation. Package cli sets it.
	Program string

	definition
}

// definition is a model.Definition of any type.
type definition interface {
	check(context.Context, Variant, explore.Options) checker.Result
	// GuardNames returns each guard as "Action: guard".
	GuardNames() ([]string, error)
	// Guards waives each guard in turn.
	Guards(ctx context.Context, set map[string]int, options explore.Options) iter.Seq[review.Removal]
	page(context.Context, review.Site, explore.Options) (review.Files, error)
}

// Bug is a known failure, and the rule of the spec that catches it.
type Bug struct {
	ID       string `json:"id"`
	Protocol string `json:"protocol"`
	Rule     string `json:"rule"`
	Story    string `json:"story"`
}

// Variant says how a spec differs from its default. The zero value is the default.
type Variant struct {
	Set   map[string]int // bounds
	Bug   string
	Waive []string // guards, each as "Action: guard"
}

// New returns the protocol of a definition, whose source is in a folder of its repository.
// It panics if the bounds are not tagged as [model.Definition] asks.
func New[S, B any](d model.Definition[S, B], folder string) Protocol {
	spec := d.Spec(d.Bounds)
	p := Protocol{Name: spec.Name, Bounds: mustList(d.Bounds), Specs: []conform.Spec{conform.To(spec)}, Program: "handoff"}
	p.definition = typed[S, B]{d, folder}
	for _, bug := range d.Bugs {
		p.Bugs = append(p.Bugs, Bug{bug.ID, p.Name, bug.Rule, bug.Story})
	}
	return p
}

// Check explores the spec, or a variant of it.
func (p Protocol) Check(ctx context.Context, v Variant, options explore.Options) checker.Result {
	result := p.withReplay(p.check(ctx, v, options), ofSpec, v, options)
	if i := slices.IndexFunc(p.Bugs, func(bug Bug) bool { return strings.EqualFold(bug.ID, v.Bug) }); i >= 0 {
		result.Notes = append(result.Notes, p.Bugs[i].ID+": "+p.Bugs[i].Story)
	}
	return result
}

// Page returns the files of the spec's page, for a folder at the top of the repository.
func (p Protocol) Page(ctx context.Context, kept review.Kept, options explore.Options) (review.Files, error) {
	site := review.Site{Program: p.Program, Kept: kept}
	if p.Cores != nil {
		site.Cores = p.Cores.Code
	}
	return p.page(ctx, site, options)
}

type typed[S, B any] struct {
	model.Definition[S, B]
	folder string
}

func (d typed[S, B]) check(ctx context.Context, v Variant, options explore.Options) checker.Result {
	variant, bounds, err := build(d.Definition, v)
	if err != nil {
		return checker.Result{Verdict: checker.Error, Reason: err.Error()}
	}
	result := explore.Spec(ctx, variant, options)
	d.addIdleGuards(result.Coverage)
	return withBounds(result, bounds)
}

// addIdleGuards adds the guards that never refused, which only the spec's source can tell of.
func (d typed[S, B]) addIdleGuards(coverage []checker.ActionCoverage) {
	if len(coverage) == 0 {
		return
	}
	guards, _ := d.GuardNames() // none without a Source
	for _, name := range guards {
		action, guard, _ := strings.Cut(name, ": ")
		if i := slices.IndexFunc(coverage, func(c checker.ActionCoverage) bool { return c.Action == action }); i >= 0 {
			coverage[i].Refusals[guard] += 0
		}
	}
}

func (d typed[S, B]) GuardNames() ([]string, error) { return review.GuardNames(d.Definition) }

func (d typed[S, B]) Guards(ctx context.Context, set map[string]int, options explore.Options) iter.Seq[review.Removal] {
	return review.Guards(ctx, d.Definition, set, options)
}

func (d typed[S, B]) page(ctx context.Context, site review.Site, options explore.Options) (review.Files, error) {
	site.Folder = d.folder
	return review.Page(ctx, d.Definition, site, options)
}

func build[S, B any](d model.Definition[S, B], v Variant) (spec model.Spec[S], bounds B, err error) {
	if bounds, err = d.BoundsFor(v.Set, v.Bug); err != nil {
		return spec, bounds, err
	}
	if spec, err = d.Build(v.Set, v.Bug); err != nil || len(v.Waive) == 0 {
		return spec, bounds, err
	}
	known, err := review.GuardNames(d)
	if err != nil {
		return spec, bounds, err
	}
	var edits []model.Edit[S]
	for _, waived := range v.Waive {
		if !slices.Contains(known, waived) {
			return spec, bounds, fmt.Errorf("there is no guard %q; the guards are:\n  %s", waived, strings.Join(known, "\n  "))
		}
		action, guard, _ := strings.Cut(waived, ": ")
		edits = append(edits, model.Waive[S](action, guard))
	}
	spec, err = spec.With(edits...)
	return spec, bounds, err
}

func withBounds[B any](result checker.Result, bounds B) checker.Result {
	result.Bounds = map[string]int{}
	for _, bound := range mustList(bounds) {
		result.Bounds[bound.Name] = bound.Value
	}
	return result
}

func mustList[B any](bounds B) []model.Bound {
	list, err := model.ListBounds(bounds)
	if err != nil {
		panic(err)
	}
	return list
}
