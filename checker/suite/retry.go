package suite

import (
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/retry"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/retrytakeover"
)

func retryProtocol() Protocol {
	p := newProtocol(retry.Definition, "spec/retry")
	p.Cores = newCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	return p
}

func retryTakeoverProtocol() Protocol {
	p := newProtocol(retrytakeover.Definition, "spec/retrytakeover")
	p.Cores = newCores(rig.DefaultTakeoverBounds, rig.TakeoverWorld, rig.Model, rig.TakeoverRun)
	return p
}
