package protocol

import (
	"context"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/review"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// Cores are the production cores of a protocol, in a world.
type Cores struct {
	Bounds []model.Bound
	// Run, if set, records one seeded run of clients against the cores, for verify. Model names the
	// sequential model that judges its operations.
	Run   func(world.Schedule, *histories.Recorder) error
	Model string
	// Code, if set, lets the spec's page say where each action is recorded.
	Code review.Code

	explore func(ctx context.Context, set map[string]int, options explore.Options) checker.Result
}

// NewCores returns cores that are explored in the world that build makes for some bounds.
func NewCores[B, M any](defaults B, build func(B) world.World[M]) *Cores {
	c := &Cores{Bounds: mustList(defaults)}
	c.explore = func(ctx context.Context, set map[string]int, options explore.Options) checker.Result {
		bounds, err := model.SetBounds(defaults, set)
		if err != nil {
			return checker.Result{Verdict: checker.Error, Reason: err.Error()}
		}
		return withBounds(world.Explore(ctx, build(bounds), options), bounds)
	}
	return c
}

// Explore tries every interleaving of the protocol's cores against the spec.
func (p Protocol) Explore(ctx context.Context, set map[string]int, options explore.Options) checker.Result {
	if p.Cores == nil {
		return checker.Result{Subject: p.Name, Verdict: checker.Unknown, Reason: "nothing to check: the protocol has no cores"}
	}
	return p.withReplay(p.Cores.explore(ctx, set, options), ofCores, Variant{Set: set}, options)
}
