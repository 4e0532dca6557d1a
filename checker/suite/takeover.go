package suite

import (
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/review"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/takeover"
	impl "github.com/handoff-protocols/handoff/impl/takeover"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

func takeoverProtocol() protocol.Protocol {
	p := protocol.New(takeover.Definition, "spec/takeover")
	p.Cores = protocol.NewCores(rig.DefaultBounds, rig.World)
	p.Cores.Run, p.Cores.Model = rig.Run, rig.Model
	p.Cores.Code = review.Code{Folder: "impl/takeover", Source: impl.Code}
	return p
}
