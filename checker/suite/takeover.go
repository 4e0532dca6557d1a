package suite

import (
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/takeover"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

func takeoverProtocol() Protocol {
	p := newProtocol(takeover.Definition, "spec/takeover")
	p.Cores = newCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	return p
}
