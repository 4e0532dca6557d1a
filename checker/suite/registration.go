package suite

import (
	"github.com/handoff-protocols/handoff/checker/replay"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/registration"
	"github.com/handoff-protocols/handoff/spec/registration"
)

func registrationProtocol() Protocol {
	p := newProtocol(registration.Definition, "spec/registration")
	p.Cores = newCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	p.models = []replay.Model{rig.TaskTable()}
	return p
}
