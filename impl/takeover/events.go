package takeover

import (
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/core"
)

// specName is the spec that judges the recorded steps. Each shard is one instance of it.
const specName = "takeover"

func (t turn) committed(action string, args ...histories.Arg) {
	t.fx.RecordCommitted(specName, string(t.name), action, args...)
}

func (t turn) local(action string, args ...histories.Arg) {
	t.fx.RecordLocal(specName, string(t.name), action, args...)
}

func (t turn) self() histories.Arg { return group(t.group.id) }

func group(id core.GroupID) histories.Arg { return histories.Text("group", id) }
func from(id core.GroupID) histories.Arg  { return histories.Text("from", id) }
func to(id core.GroupID) histories.Arg    { return histories.Text("to", id) }

func epoch(m Move) histories.Arg       { return histories.Number("epoch", m.Epoch) }
func source(m Move) histories.Arg      { return histories.Text("source", m.Source) }
func destination(m Move) histories.Arg { return histories.Text("destination", m.Destination) }
func backlog(m Move) histories.Arg     { return histories.Number("backlog", m.Backlog) }

func base(n uint64) histories.Arg     { return histories.Number("base", n) }
func final(n uint64) histories.Arg    { return histories.Number("final", n) }
func held(n uint64) histories.Arg     { return histories.Number("held", n) }
func sequence(n uint64) histories.Arg { return histories.Number("sequence", n) }

func phase(pending bool) histories.Arg {
	if pending {
		return histories.Text("phase", "pending")
	}
	return histories.Text("phase", "following")
}
