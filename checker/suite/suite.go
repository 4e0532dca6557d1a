// Package suite binds handoff's own implementation to its specs. It is the only package that knows both.
package suite

import (
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/model/paxos"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// Documented returns handoff's own protocols, each of which has a page.
func Documented() []protocol.Protocol {
	return []protocol.Protocol{
		registrationProtocol(),
		retryProtocol(),
		takeoverProtocol(),
		bootstrapProtocol(),
		retryTakeoverProtocol(),
	}
}

// Calibration returns two well-known models, whose counts other checkers confirm.
func Calibration() []protocol.Protocol {
	return []protocol.Protocol{protocol.New(twophase.Definition, "model/twophase"), protocol.New(paxos.Definition, "model/paxos")}
}

// Protocols returns every spec that the command line knows, the calibration models last.
func Protocols() []protocol.Protocol { return append(Documented(), Calibration()...) }

// Specs returns the specs that judge recorded steps.
func Specs() []conform.Spec { return protocol.ReplayOptions(Protocols()...).Specs }

// Models returns the sequential models that the protocols add to those built into replay.
func Models() []replay.Model { return protocol.ReplayOptions(Protocols()...).Models }
