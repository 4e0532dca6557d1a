package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/internal/sequence"
	"github.com/handoff-protocols/handoff/model"
)

// stop is a state on the way to a landmark.
type stop[S any] struct {
	state S
	from  *stop[S]
	nth   int // its place among the successors of the one before
}

// tour finds a normal run.
type tour[S any] struct {
	*model.Machine[S]
	out model.Successors[S]
}

// normalRun returns the trace that passes some landmarks in order, by the fewest fair steps between them.
func normalRun[S any](ctx context.Context, spec model.Spec[S], landmarks []string) ([]checker.Step, error) {
	machine, err := spec.Compile()
	if err != nil || len(landmarks) == 0 {
		return nil, err
	}
	t, at := &tour[S]{Machine: machine}, &stop[S]{state: machine.Clone(&machine.Init)}
	for i, landmark := range landmarks {
		if at = t.reach(ctx, at, landmark); at == nil {
			return nil, fmt.Errorf("the outline's run: no fair steps lead to %q after %q", landmark, landmarks[:i])
		}
	}
	var steps []checker.Step
	for ; at.from != nil; at = at.from {
		steps = append(steps, t.stepTo(at))
	}
	slices.Reverse(steps)
	return explore.Machine(ctx, machine, explore.Options{Follow: steps}).Trace, ctx.Err()
}

// reach searches breadth first, and returns the state just after a landmark.
func (t *tour[S]) reach(ctx context.Context, start *stop[S], landmark string) *stop[S] {
	var scratch []byte
	seen := map[string]bool{string(t.Key(&start.state, &scratch)): true}
	for queue := []*stop[S]{start}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		from := queue[0]
		for nth, way := range t.expand(&from.state) {
			move, next := &t.Moves[way.Move], &t.out.States()[nth]
			if move.Name == sequence.Head(landmark) && strings.HasPrefix(move.Describe(&from.state, int(way.Index)).Action, landmark) {
				return &stop[S]{*next, from, nth}
			}
			if key := t.Key(next, &scratch); move.Fairness != model.Unfair && !seen[string(key)] {
				seen[string(key)], queue = true, append(queue, &stop[S]{*next, from, nth})
			}
		}
	}
	return nil
}

func (t *tour[S]) expand(from *S) []model.Way {
	t.out.Reset()
	for i := range t.Moves {
		t.out.Move = uint32(i)
		t.Moves[i].Expand(from, &t.out)
	}
	return t.out.Ways()
}

// stepTo names the step to a stop, as the explorer follows it.
func (t *tour[S]) stepTo(at *stop[S]) checker.Step {
	alike := map[string]int{}
	var told model.Description
	for _, way := range t.expand(&at.from.state)[:at.nth+1] {
		told = t.Moves[way.Move].Describe(&at.from.state, int(way.Index))
		alike[told.Action]++
	}
	return checker.Step{Actor: told.Actor, Action: told.Action, Choice: alike[told.Action] - 1}
}
