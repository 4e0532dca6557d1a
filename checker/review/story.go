package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/internal/sequence"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/model"
)

// story is the shortest run in which a known bug breaks its rule.
type story struct {
	ID, Rule string
	Trace    []checker.Step
	Docs     map[string]string // what each action does, without its subject
}

func tell[S, B any](ctx context.Context, d model.Definition[S, B], bug model.Bug[S], specCode code, options explore.Options) (*story, error) {
	variant, err := d.Build(nil, bug.ID)
	if err != nil {
		return nil, err
	}
	result := explore.Spec(ctx, variant, options)
	if result.Rule != bug.Rule {
		return nil, fmt.Errorf("%s is not caught by its rule:\n%s", bug.ID, report.Text(result))
	}
	s, sound := &story{bug.ID, bug.Rule, result.Trace, map[string]string{}}, d.Spec(d.Bounds).Actions
	for _, action := range ownActions(variant) {
		if f, err := specCode.Func(action.Func); err == nil { // a closure has no comment
			_, s.Docs[action.Name], _ = strings.Cut(firstSentence(f.Doc), " ")
		}
		if !slices.ContainsFunc(sound, func(a model.Action[S]) bool {
			return a.Name == action.Name && a.Func.Pointer() == action.Func.Pointer()
		}) {
			s.note(action.Name, "is the bug's own action")
		}
	}
	return s, nil
}

func (s *story) note(action, note string) {
	for i, step := range s.Trace {
		if sequence.Head(step.Action) == action {
			s.Trace[i].Notes = append(s.Trace[i].Notes, note)
		}
	}
}

// firstSentence leaves out the full stop.
func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(sentence, ".")
}
