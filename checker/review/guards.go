// Package review helps people to judge a spec itself: it writes the spec's page, and shows what
// goes wrong without each guard. Both work from the definition's Source.
package review

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/internal/source"
	"github.com/handoff-protocols/handoff/model"
)

// Removal is what came of waiving one guard of one action.
type Removal struct {
	// Result judges the guard, whose name is its subject. It is ok if the guard is needed, and then
	// has the rule and the shortest trace that fail without it. It is ok too if the guard is not
	// needed and the definition explains why it stays. Otherwise it is a violation of GuardsAreNeeded.
	checker.Result
	// Needed says that the spec fails without the guard.
	Needed bool `json:"needed"`
}

// GuardsAreNeeded is the rule that a guard breaks if it can go unnoticed and unexplained.
const GuardsAreNeeded = "a guard is needed by a rule, or explained as a second defence"

// Guards waives each guard in turn, and explores the spec without it. The bounds are the
// definition's own and then its GuardBounds, unless some are set.
func Guards[S, B any](ctx context.Context, d model.Definition[S, B], set map[string]int, options explore.Options) iter.Seq[Removal] {
	return func(yield func(Removal) bool) {
		t, err := newTrial(d, set, options)
		if err != nil {
			yield(Removal{Result: checker.Result{Subject: d.Spec(d.Bounds).Name, Verdict: checker.Error, Reason: err.Error()}})
			return
		}
		if result := t.baseline(ctx); result.Verdict != checker.OK {
			yield(Removal{Result: result})
			return
		}
		for _, g := range t.guards {
			result, _ := t.without(ctx, g)
			if !yield(judgeRemoval(g, g.defence(d.Defences), result)) {
				return
			}
		}
	}
}

type guard struct{ action, name string }

func (g guard) String() string { return g.action + ": " + g.name }

func (g guard) defence(defences map[string]string) string {
	return cmp.Or(defences[g.String()], defences[g.name])
}

// trial is the guards of a spec, and the bounds in which each is waived.
type trial[S any] struct {
	guards  []guard
	specs   []model.Spec[S]
	sets    []map[string]int // for each spec, its bounds that are not the default
	options explore.Options
	passed  bool
}

func newTrial[S, B any](d model.Definition[S, B], set map[string]int, options explore.Options) (t *trial[S], err error) {
	options.AllowUnreached, options.Coverage = true, false
	t = &trial[S]{sets: []map[string]int{set}, options: options}
	if len(set) == 0 {
		for _, bounds := range d.GuardBounds {
			t.sets = append(t.sets, differences(d.Bounds, bounds))
		}
	}
	t.specs = make([]model.Spec[S], len(t.sets))
	for i := range t.sets {
		if t.specs[i], err = d.Build(t.sets[i], ""); err != nil {
			return nil, err
		}
	}
	if t.guards, err = listGuards(d, t.specs[0]); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(d.Defences)) {
		if !slices.ContainsFunc(t.guards, func(g guard) bool { return key == g.name || key == g.String() }) {
			return nil, fmt.Errorf("the defence %q explains no guard", key)
		}
	}
	return t, nil
}

// differences returns the set that turns some bounds into others.
func differences[B any](from, to B) map[string]int {
	set := map[string]int{}
	before, _ := model.ListBounds(from) // Build reports bounds that are malformed
	after, _ := model.ListBounds(to)
	for i, bound := range after {
		if bound != before[i] {
			set[bound.Name] = bound.Value
		}
	}
	return set
}

// baseline checks the spec with all its guards, since one that fails anyway would make each look needed.
func (t *trial[S]) baseline(ctx context.Context) checker.Result {
	for i := 0; i < len(t.specs) && !t.passed; i++ {
		if result := explore.Spec(ctx, t.specs[i], t.options); result.Verdict != checker.OK {
			return result
		}
	}
	t.passed = true
	return checker.Result{Verdict: checker.OK}
}

// GuardNames returns each guard of a definition as "Action: guard".
func GuardNames[S, B any](d model.Definition[S, B]) ([]string, error) {
	guards, err := listGuards(d, d.Spec(d.Bounds))
	names := make([]string, len(guards))
	for i, g := range guards {
		names[i] = g.String()
	}
	return names, err
}

func listGuards[S, B any](d model.Definition[S, B], spec model.Spec[S]) ([]guard, error) {
	pkg, err := source.Parse(d.Source)
	if err != nil {
		return nil, err
	}
	var guards []guard
	for _, action := range ownActions(spec) {
		_, found, err := readAction(pkg, action.About)
		if err != nil {
			return nil, err
		}
		for _, g := range found {
			guards = append(guards, guard{action.Name, g.Name})
		}
	}
	return guards, nil
}

// ownActions leaves out the actions of a spec's parts, which are reviewed with those.
func ownActions[S any](spec model.Spec[S]) []model.Action[S] {
	return slices.DeleteFunc(slices.Clone(spec.Actions), func(action model.Action[S]) bool { return action.From != "" })
}

func readAction(pkg *source.Package, action model.About) (source.Func, []source.Guard, error) {
	declaration, err := pkg.Func(action.Func)
	if err != nil {
		return declaration, nil, err
	}
	guards, err := pkg.Guards(declaration)
	return declaration, guards, err
}

// without returns the first exploration that does not pass without a guard, or else the last, and its set.
func (t *trial[S]) without(ctx context.Context, g guard) (result checker.Result, set map[string]int) {
	for i, spec := range t.specs {
		if result, set = waived(ctx, spec, g, t.options), t.sets[i]; result.Verdict != checker.OK {
			break
		}
	}
	return result, set
}

func waived[S any](ctx context.Context, spec model.Spec[S], g guard, options explore.Options) checker.Result {
	variant, err := spec.With(model.Waive[S](g.action, g.name))
	if err != nil {
		return checker.Result{Verdict: checker.Unknown, Reason: err.Error()}
	}
	return explore.Spec(ctx, variant, options)
}

func judgeRemoval(g guard, defence string, result checker.Result) Removal {
	result.Subject, result.Unreached = g.String(), nil
	removal := Removal{Result: result}
	switch {
	case result.Verdict == checker.Unknown:
	case result.Verdict != checker.OK: // a broken rule, or a counter or container that overflows
		removal.Verdict, removal.Needed = checker.OK, true
	case defence != "":
		removal.Reason = defence
	default:
		removal.Verdict, removal.Rule = checker.Violation, GuardsAreNeeded
		removal.Trace = []checker.Step{{Action: fmt.Sprintf("Waive %q", g)}}
		removal.Reason = "no rule needs it: remove it, add the missing rule, or explain it in Defences"
	}
	return removal
}
