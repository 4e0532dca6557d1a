package suite

import (
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/retry"
	"github.com/handoff-protocols/handoff/spec/retry"
)

func retryProtocol() Protocol {
	p := newProtocol(retry.Definition, "spec/retry")
	p.Cores = newCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	return p
}
