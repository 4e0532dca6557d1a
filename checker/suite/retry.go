package suite

import (
	"slices"

	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/review"
	rig "github.com/handoff-protocols/handoff/checker/suite/internal/retry"
	impl "github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/retrytakeover"
)

func retryProtocol() protocol.Protocol {
	p := protocol.New(retry.Definition, "spec/retry")
	p.Cores = protocol.NewCores(rig.DefaultBounds, rig.World)
	p.Cores.Run, p.Cores.Model = rig.Run, rig.Model
	p.Cores.Code = review.Code{Folder: "impl/retry", Source: impl.Code}
	return p
}

func retryTakeoverProtocol() protocol.Protocol {
	p := protocol.New(retrytakeover.Definition, "spec/retrytakeover")
	p.Cores = protocol.NewCores(rig.DefaultTakeoverBounds, rig.TakeoverWorld)
	p.Cores.Run, p.Cores.Model = rig.TakeoverRun, rig.Model
	p.Specs = slices.Concat(p.Specs, retryProtocol().Specs, takeoverProtocol().Specs)
	return p
}
