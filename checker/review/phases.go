package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
)

// phases is the state diagram of one role.
type phases struct {
	role, first string
	changes     []phaseChange
}

type phaseChange struct {
	role, from, to string
	move           int
	action         string
}

// exploreWithPhases checks a spec, and returns the diagram of each role that has phases.
func exploreWithPhases[S any](ctx context.Context, spec model.Spec[S], of map[string]func(*S) string, options explore.Options) (checker.Result, []phases, error) {
	machine, err := spec.Compile()
	if err != nil {
		return checker.Result{}, nil, err
	}
	roles := rolesOf(spec)
	for _, role := range slices.Sorted(maps.Keys(of)) {
		if !slices.Contains(roles, role) {
			return checker.Result{}, nil, fmt.Errorf("the outline has phases for %q, but the roles are %q", role, roles)
		}
	}
	var seen sync.Map // of phaseChange
	for i := range machine.Moves {
		watchPhases(&machine.Moves[i], i, of, &seen)
	}
	result := explore.Machine(ctx, machine, options)
	if result.Verdict == checker.OK && result.Symmetry != "" && len(of) > 0 { // a phase may be that of one party of several
		options.NoSymmetry = true
		if whole := explore.Machine(ctx, machine, options); whole.Verdict != checker.OK {
			result = whole
		}
	}
	var diagrams []phases
	for _, role := range roles {
		if phase := of[role]; phase != nil {
			diagrams = append(diagrams, phases{role, phase(&spec.Init), changesOf(role, &seen)})
		}
	}
	return result, diagrams, nil
}

// watchPhases makes a move note each change of phase that it causes.
func watchPhases[S any](move *model.Move[S], index int, of map[string]func(*S) string, seen *sync.Map) {
	roles, expand := slices.Collect(maps.Keys(of)), move.Expand
	var readers []func(*S) string
	for _, role := range roles {
		readers = append(readers, of[role])
	}
	move.Expand = func(from *S, out *model.Successors[S]) {
		start := out.Len()
		expand(from, out)
		for nth := start; nth < out.Len(); nth++ {
			for i, phase := range readers {
				before, after := phase(from), phase(&out.States()[nth])
				if before != after && (before != "" && after != "" || move.Role == roles[i]) {
					seen.LoadOrStore(phaseChange{roles[i], before, after, index, move.Name}, true)
				}
			}
		}
	}
}

func changesOf(role string, seen *sync.Map) (changes []phaseChange) {
	for key := range seen.Range {
		if change := key.(phaseChange); change.role == role {
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b phaseChange) int {
		return cmp.Or(cmp.Compare(a.move, b.move), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	return changes
}

func rolesOf[S any](spec model.Spec[S]) (roles []string) {
	for _, action := range spec.Actions {
		position(&roles, action.Role)
	}
	return roles
}
