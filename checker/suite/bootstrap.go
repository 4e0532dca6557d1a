package suite

import (
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/bootstrap"
	"github.com/handoff-protocols/handoff/spec/bootstrap"
)

func bootstrapProtocol() protocol.Protocol {
	p := protocol.New(bootstrap.Definition, "spec/bootstrap")
	p.Cores = protocol.NewCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	p.Models = []replay.Model{rig.SchemaModel()}
	return p
}
