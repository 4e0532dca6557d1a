// Lease checks a lease lock, with the verbs of handoff's own command line.
package main

import (
	"example.com/lease/spec"
	"github.com/handoff-protocols/handoff/checker/cli"
	"github.com/handoff-protocols/handoff/checker/protocol"
)

func newProtocol() protocol.Protocol {
	p := protocol.New(spec.Definition, "spec")
	p.Models = append(p.Models, counter)
	p.Cores = protocol.NewCores(spec.Definition.Bounds, newWorld)
	return p
}

func main() { cli.Program{Name: "lease", Protocols: []protocol.Protocol{newProtocol()}}.Main() }
