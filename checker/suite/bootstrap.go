package suite

import (
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/review"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/bootstrap"
	impl "github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/spec/bootstrap"
)

func bootstrapProtocol() protocol.Protocol {
	p := protocol.New(bootstrap.Definition, "spec/bootstrap")
	p.Cores = protocol.NewCores(rig.DefaultBounds, rig.World)
	p.Cores.Run, p.Cores.Model = rig.Run, rig.Model
	p.Cores.Code = review.Code{Folder: "impl/bootstrap", Source: impl.Code}
	p.Models = []replay.Model{rig.SchemaModel()}
	return p
}
