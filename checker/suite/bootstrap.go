package suite

import (
	"github.com/handoff-protocols/handoff/checker/replay"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/bootstrap"
	"github.com/handoff-protocols/handoff/spec/bootstrap"
)

func bootstrapProtocol() Protocol {
	p := newProtocol(bootstrap.Definition, "spec/bootstrap")
	p.Cores = newCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	p.models = []replay.Model{rig.SchemaModel()}
	return p
}
