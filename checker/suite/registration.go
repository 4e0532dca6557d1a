package suite

import (
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/review"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/registration"
	impl "github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/spec/registration"
)

func registrationProtocol() protocol.Protocol {
	p := protocol.New(registration.Definition, "spec/registration")
	p.Cores = protocol.NewCores(rig.DefaultBounds, rig.World)
	p.Cores.Run, p.Cores.Model = rig.Run, rig.Model
	p.Cores.Code = review.Code{Folder: "impl/registration", Source: impl.Code}
	p.Models = []replay.Model{rig.TaskTable()}
	return p
}
