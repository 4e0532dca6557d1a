// Command handoff checks the specs of four cluster protocols, checks their implementation against
// them, and judges recorded histories.
package main

import (
	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/cli"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/suite"
	"github.com/handoff-protocols/handoff/checker/suite/simulate"
)

func main() { program().Main() }

func program() cli.Program {
	return cli.Program{
		Name:      "handoff",
		Short:     "Check the protocols where clusters lose data: their specs, their code and their histories",
		Protocols: suite.Documented(),
		Others:    suite.Calibration(),
		Campaigns: []protocol.Campaign{simulate.Campaign()},
		Commands: []func(*cli.App) *cobra.Command{
			clusterCommand,
			simCommand,
		},
	}
}
