package suite

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/review"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// Protocol is a spec of any type, and its cores if it has any.
type Protocol struct {
	Name   string
	Bounds []model.Bound
	Bugs   []Bug
	Cores  *Cores

	// Check explores the spec, or a variant of it.
	Check func(context.Context, Variant, explore.Options) checker.Result
	// Guards waives each guard in turn.
	Guards func(ctx context.Context, set map[string]int, options explore.Options) iter.Seq[review.Removal]
	// Page returns the spec's page, for a folder at the top of the repository.
	Page func(context.Context, explore.Options) (string, error)

	conform conform.Spec
	models  []replay.Model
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

// Cores are the production cores of a protocol, in a world.
type Cores struct {
	Bounds []model.Bound
	// Explore tries every interleaving of the cores against the spec.
	Explore func(ctx context.Context, set map[string]int, options explore.Options) checker.Result

	model string // the sequential model of what run records
	run   func(world.Schedule, *histories.Recorder) error
}

func newProtocol[S, B any](d model.Definition[S, B], folder string) Protocol {
	spec := d.Spec(d.Bounds)
	p := Protocol{Name: spec.Name, Bounds: mustList(d.Bounds), conform: conform.To(spec)}
	for _, bug := range d.Bugs {
		p.Bugs = append(p.Bugs, Bug{bug.ID, p.Name, bug.Rule, bug.Story})
	}
	p.Check = func(ctx context.Context, v Variant, options explore.Options) checker.Result {
		variant, bounds, err := build(d, v)
		if err != nil {
			return checker.Result{Subject: p.Name, Verdict: checker.Error, Reason: err.Error()}
		}
		result := complete(explore.Spec(ctx, variant, options), mustList(bounds), "check", v)
		if i := slices.IndexFunc(p.Bugs, func(bug Bug) bool { return strings.EqualFold(bug.ID, v.Bug) }); i >= 0 {
			result.Notes = append(result.Notes, p.Bugs[i].ID+": "+p.Bugs[i].Story)
		}
		return result
	}
	p.Guards = func(ctx context.Context, set map[string]int, options explore.Options) iter.Seq[review.Removal] {
		return review.Guards(ctx, d, set, options)
	}
	p.Page = func(ctx context.Context, options explore.Options) (string, error) {
		return review.Page(ctx, d, "../"+folder, options)
	}
	return p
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

func newCores[B, M any](defaults B, build func(B) world.World[M], sequential string, run func(world.Schedule, *histories.Recorder) error) *Cores {
	c := &Cores{Bounds: mustList(defaults), model: sequential, run: run}
	c.Explore = func(ctx context.Context, set map[string]int, options explore.Options) checker.Result {
		bounds, err := model.SetBounds(defaults, set)
		if err != nil {
			return checker.Result{Subject: build(defaults).Name, Verdict: checker.Error, Reason: err.Error()}
		}
		return complete(world.Explore(ctx, build(bounds), options), mustList(bounds), "explore", Variant{Set: set})
	}
	return c
}

// complete adds the bounds to a result and, to a violation, the command that finds it again.
func complete(result checker.Result, bounds []model.Bound, verb string, v Variant) checker.Result {
	result.Bounds = map[string]int{}
	for _, bound := range bounds {
		result.Bounds[bound.Name] = bound.Value
	}
	if result.Verdict != checker.Violation {
		return result
	}
	command := []string{"handoff", verb, result.Subject}
	if v.Bug != "" {
		command = append(command, "--bug", v.Bug)
	}
	for _, guard := range v.Waive {
		command = append(command, "--waive", guard)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Set)) {
		command = append(command, "--set", fmt.Sprintf("%s=%d", name, v.Set[name]))
	}
	result.Replay = report.Command(command...)
	return result
}

// mustList is for the suite's own bounds, whose tags every test reads.
func mustList[B any](bounds B) []model.Bound {
	list, err := model.ListBounds(bounds)
	if err != nil {
		panic(err)
	}
	return list
}
