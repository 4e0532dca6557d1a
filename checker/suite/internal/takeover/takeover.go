// Package takeover binds the cores of takeover to its spec.
package takeover

import (
	"fmt"

	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/takeover"
)

type (
	out  = world.Out[fmt.Stringer]
	step = world.Step[fmt.Stringer]
)

// Cluster returns the masters and some replica groups, with no clients. Its parties are a *Masters
// and each a *Group.
func Cluster(config impl.Config, shards []impl.ShardID, groups, backlog int) []world.Member[fmt.Stringer] {
	return cluster(config, shards, groups, backlog, noClients{})
}

type noClients struct{}

func (noClients) steps(*Group) []step { return nil }
func (noClients) check(*Group, *out)  {}

// cluster returns the masters and some replica groups.
func cluster(config impl.Config, shards []impl.ShardID, groups, backlog int, c clients) []world.Member[fmt.Stringer] {
	var ids []core.GroupID
	var members []world.Member[fmt.Stringer]
	for i := range groups {
		id := core.GroupID(fmt.Sprint("g", i))
		ids, members = append(ids, id), append(members, world.Member[fmt.Stringer]{Name: string(id), Party: newGroup(id, config, c)})
	}
	return append(members, world.Member[fmt.Stringer]{Name: string(core.Masters), Party: newMasters(config, shards, ids, backlog)})
}

func send(messages []impl.Message, out *out) {
	for _, m := range messages {
		out.Send(string(m.To), message(m))
	}
}

// message is a message that prints briefly.
type message impl.Message

func (m message) String() string {
	var detail string
	switch m.Kind {
	case impl.Stream:
		detail = fmt.Sprintf(", from %s to %s", position(m.Batch.From), position(m.Batch.To))
	case impl.Progress:
		detail = fmt.Sprintf(", at %s, pending=%t", position(m.Held), m.Pending)
	case impl.Fence, impl.Activate:
		detail = fmt.Sprint(", write ", m.Sequence)
	}
	return fmt.Sprintf("%v(epoch %d%s)", m.Kind, m.Move.Epoch, detail)
}

func position(p impl.Position) string {
	switch {
	case p.Copied:
		return fmt.Sprint("write ", p.Sequence)
	case p.Key == "":
		return "the start"
	default:
		return fmt.Sprintf("key %q", p.Key)
	}
}
