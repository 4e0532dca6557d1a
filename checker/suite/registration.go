package suite

import (
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/registration"
	"github.com/handoff-protocols/handoff/spec/registration"
)

func registrationProtocol() protocol.Protocol {
	p := protocol.New(registration.Definition, "spec/registration")
	p.Cores = protocol.NewCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	p.Models = []replay.Model{rig.TaskTable()}
	return p
}
