// Package retry binds the cores of retry to its spec, alone and on top of the cores of takeover.
package retry

import (
	"fmt"
	"strings"

	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/retry"
)

type (
	message = fmt.Stringer
	member  = world.Member[message]
	out     = world.Out[message]
	step    = world.Step[message]
)

// The spec sees only what the cores record. These rules are about what they really do.
const (
	oneIdentity   = "a mutation keeps one identity through all its attempts"
	trueEnding    = "a caller is told what really became of its call"
	endsInTime    = "a call ends at its deadline"
	onlyLeaders   = "only a leader serves or proposes a request"
	replicasAgree = "a follower stores and records what the leader does, and sends nothing"
	sweepIsDue    = "a leader that has sessions will sweep them"
)

// party returns the party that a node belongs to: g0 for g0/a.
func party(node impl.NodeID) string {
	name, _, _ := strings.Cut(string(node), "/")
	return name
}

// request is a request that prints briefly.
type request impl.Request

func (r request) String() string {
	switch r.Kind {
	case impl.Sweep:
		return "a sweep of " + string(r.Shard)
	case impl.Mutation:
		return fmt.Sprintf("%s(%s at %s, epoch %d, lowest %d)", r.Body, callName(r.Call), r.To, r.Epoch, r.Lowest)
	default:
		return fmt.Sprintf("%v(%s at %s)", r.Kind, callName(r.Call), r.To)
	}
}

// reply is a reply that prints briefly.
type reply impl.Reply

func (r reply) String() string {
	text := fmt.Sprintf("%q to %v(%s at %s)", r.Status, r.Kind, callName(r.Call), r.From)
	if len(r.Route) > 0 {
		text += ", try " + string(r.Route[0])
	}
	return text
}

func callName(id impl.CallID) string { return fmt.Sprintf("call %d of %s", id.Sequence, id.Session) }
