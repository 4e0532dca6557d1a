package simulate

import (
	"context"
	"slices"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/internal/limits"
	"github.com/handoff-protocols/handoff/checker/protocol"
)

const verifyRuns = 50

// Campaign is the short one in handoff verify. It runs if all four protocols are chosen.
func Campaign() protocol.Campaign {
	return protocol.Campaign{
		Claim: "simulation", Meaning: "whole clusters under faults keep both of those claims, and finish their work once a quorum is healed",
		Run: verify,
	}
}

func verify(ctx context.Context, chosen []protocol.Protocol, options explore.Options) []protocol.Claim {
	if slices.ContainsFunc(recorded, func(name string) bool { _, err := protocol.Find(name, chosen); return err != nil }) {
		return nil
	}
	watch := limits.Start(ctx, options.Limits)
	defer watch.Stop()
	result := Run(watch, Options{Seed: 1, Runs: verifyRuns, Shrink: 200, Workers: options.Workers, Limits: options.Limits}).Summary()
	result.Subject = "cluster/simulation"
	return []protocol.Claim{{Result: result, Protocol: "cluster", Claim: "simulation"}}
}
