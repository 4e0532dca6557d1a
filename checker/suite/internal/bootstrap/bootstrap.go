// Package bootstrap binds the cores of bootstrap to its spec.
package bootstrap

import (
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/bootstrap"
)

type (
	out  = world.Out[message]
	step = world.Step[message]
)

// The spec knows versions and nothing of tables, and believes what the cores record. These rules
// are about what really comes out of them.
const (
	readsAreFresh   = "no read is answered before what was committed when it came is applied"
	readsAreTaken   = "a leader with room takes a read"
	answersAreTrue  = "an answer is what the schema says, at a version that the request can use"
	changesApply    = "a change takes effect exactly if the schema allows it"
	storeIsRight    = "a stored schema has the tables of its version"
	pullsAreCapped  = "no more pulls are sent or served at once than the caps allow"
	pullsGoToLive   = "pulls go only to the masters and to live peers"
	oneAtATime      = "a core waits for one save, or one quorum, at a time"
	joinerHasLimit  = "a joiner has a deadline, and exits at it with the reason"
	restingIsSilent = "a node that has all it was asked for sets no timer"
)

// message is either a core's own or a client's request to a node.
type message struct {
	impl.Message
	request *request
}

// request asks a node for a table, or without one only tells it of a version.
type request struct {
	table string
	need  impl.Version
	call  int
}

func (m message) String() string {
	switch {
	case m.request != nil && m.request.table == "":
		return fmt.Sprintf("Heartbeat(version %d)", m.request.need)
	case m.request != nil:
		return fmt.Sprintf("Request(table %s, needs version %d)", m.request.table, m.request.need)
	case m.Kind == impl.Ask:
		return fmt.Sprintf("Ask(incarnation %d)", m.Incarnation)
	case m.Kind == impl.Target:
		return fmt.Sprintf("Target(incarnation %d, version %d)", m.Incarnation, m.Version)
	case m.Kind == impl.Pull:
		return fmt.Sprintf("Pull(holds %d, can use %d)", m.Held, m.Version)
	case m.Kind == impl.Transfer:
		return fmt.Sprintf("Transfer(from version %d to %d)", m.Update.From, m.Update.To)
	default:
		return m.Kind.String()
	}
}

// disk is a stored schema. It is replaced and never changed.
type disk struct {
	version impl.Version
	tables  map[string]impl.Table
}

func (d disk) after(u impl.Update) disk {
	next := disk{u.To, map[string]impl.Table{}}
	if u.From != 0 {
		maps.Copy(next.tables, d.tables)
	}
	for _, change := range u.Changes {
		if next.tables[change.Name] = change.Table; change.Drop {
			delete(next.tables, change.Name)
		}
	}
	return next
}

func (d disk) schema() impl.Schema {
	return impl.Schema{Version: d.version, Tables: slices.Collect(maps.Values(d.tables))}
}

// outbox holds the transfers that a driver is sending in the background.
type outbox []impl.Message

func (o *outbox) add(transfers []impl.Message, config impl.Config, out *out) {
	if *o = append(*o, transfers...); len(*o) > int(config.MaxTransfers) {
		out.Break(pullsAreCapped, "%s is sending %d schemas", (*o)[0].From, len(*o))
	}
}

func (o *outbox) steps(ended func(impl.NodeID, *out)) (steps []step) {
	for i, m := range *o {
		steps = append(steps, step{Name: "sends its schema to " + string(m.To), Kind: world.Prompt, Do: func(out *out) {
			*o = slices.Delete(*o, i, i+1)
			send(m, out)
			ended(m.To, out)
		}})
	}
	return steps
}

// mute is a peer that never answers, whatever the membership says of it.
const mute impl.NodeID = "mute"

func send(m impl.Message, out *out) {
	if m.To != mute {
		out.Send(string(m.To), message{Message: m})
	}
}

// users are the clients and the membership around the cores. They know a call by its number.
type users interface {
	// atMasters and atNode list what they can do to a party just now.
	atMasters(m *masters) []step
	atNode(n *node) []step

	// changed, read and found give a call its answer, and lost says that it will get none.
	changed(call int, version impl.Version, err error)
	read(call int, from *impl.Masters, out *out)
	found(r request, at impl.Version, table impl.Table, out *out)
	lost(call int)
	// notReady is the answer that tells a client to try again.
	notReady(r request, at *node)

	checkStore(of impl.NodeID, stored disk, out *out)
}
