// Package registration binds the cores of registration to its spec.
package registration

import (
	"fmt"
	"strings"

	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/registration"
)

type (
	out  = world.Out[message]
	step = world.Step[message]
)

// cluster returns some nodes and the masters.
func cluster(config impl.Config, nodes int, most limits, c clients) []world.Member[message] {
	var members []world.Member[message]
	for i := range nodes {
		members = append(members, world.Member[message]{Name: nodeName(i), Party: newNode(nodeName(i), config, most)})
	}
	return append(members, world.Member[message]{Name: string(core.Masters), Party: newMasters(config, c)})
}

func nodeName(i int) string { return fmt.Sprint("n", i) }

// observe records what the driver itself has seen of an incarnation.
func observe(id impl.NodeID, out *out, action string, args ...histories.Arg) {
	out.Record(histories.Step{Spec: "registration", Instance: id.String(), Action: action, Args: args})
}

// message is a message that prints briefly.
type message impl.Message

func (m message) String() string {
	details := []string{m.Node.String()}
	if m.Session > 0 {
		details = append(details, fmt.Sprint("session ", m.Session))
	}
	if m.Seat.Launch > 0 {
		details = append(details, fmt.Sprint("launch ", m.Seat.Launch))
	}
	switch m.Kind {
	case impl.Report:
		details = append(details, fmt.Sprint(len(m.Held), " tasks"))
	case impl.View:
		details = append(details, m.Standing.String())
	case impl.Update, impl.Ack:
		details = append(details, m.Status.String())
	}
	return fmt.Sprintf("%v(%s)", m.Kind, strings.Join(details, ", "))
}
