package suite

import (
	"github.com/handoff-protocols/handoff/checker/protocol"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/takeover"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

func takeoverProtocol() protocol.Protocol {
	p := protocol.New(takeover.Definition, "spec/takeover")
	p.Cores = protocol.NewCores(rig.DefaultBounds, rig.World, rig.Model, rig.Run)
	return p
}
