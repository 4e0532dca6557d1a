// Package suite binds handoff's own implementation to its specs. It is the only package that knows both.
package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/model/paxos"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// Documented returns handoff's own protocols, each of which has a page.
func Documented() []Protocol {
	return []Protocol{
		registrationProtocol(),
		retryProtocol(),
		takeoverProtocol(),
		bootstrapProtocol(),
		retryTakeoverProtocol(),
	}
}

// Protocols returns every spec that the command line knows, the calibration models last.
func Protocols() []Protocol {
	return append(Documented(), newProtocol(twophase.Definition, "model/twophase"), newProtocol(paxos.Definition, "model/paxos"))
}

// Implemented returns the protocols that have cores.
func Implemented() []Protocol {
	return slices.DeleteFunc(Protocols(), func(p Protocol) bool { return p.Cores == nil })
}

// Find returns the protocol of a name, or an error that lists the names.
func Find(name string, among []Protocol) (Protocol, error) {
	var names []string
	for _, p := range among {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Protocol{}, fmt.Errorf("there is no %q; choose from %s", name, strings.Join(names, ", "))
}

// Specs returns the specs that judge recorded steps.
func Specs() []conform.Spec {
	var specs []conform.Spec
	for _, p := range Protocols() {
		specs = append(specs, p.conform)
	}
	return specs
}

// Models returns the sequential models that the protocols add to those built into replay.
func Models() []replay.Model {
	var models []replay.Model
	for _, p := range Documented() {
		models = append(models, p.models...)
	}
	return models
}
