package bootstrap

import (
	"errors"
	"fmt"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/core"
)

// Node is the core of one node. It holds a copy of the schema.
type Node struct {
	id          NodeID
	incarnation uint64
	config      Config

	phase  phase
	schema catalog // as it is in the store
	saving *Update
	wanted Version // a joiner's target, or the highest that a member has heard of

	peers     peers
	pulls     []NodeID // the sources that it waits for
	tries     int      // peers whose turn has come since the masters'
	backoff   core.Backoff
	transfers transfers
}

type phase uint8

const (
	exited  phase = iota
	asking        // a joiner without a target
	pulling       // a joiner with a target
	serving       // a member
)

// ErrNotReady says that a node is joining, or behind. The client should try again, here or elsewhere.
var ErrNotReady = errors.New("the node does not yet have the schema that the request needs")

// The reasons for which a joiner exits.
var (
	ErrNoTarget = errors.New("the masters did not say which version of the schema to wait for")
	ErrNoSchema = errors.New("neither a peer nor the masters sent the schema")
)

// StartNode returns a node that serves from its stored schema or, if nothing was ever saved and
// that is nil, begins to join. The incarnation counts its starts: it is above zero, and higher than
// any before.
func StartNode(id NodeID, incarnation uint64, config Config, stored *Schema, fx *Effects) *Node {
	n := &Node{id: id, incarnation: incarnation, config: config, phase: asking, peers: newPeers(id)}
	if stored != nil {
		n.phase, n.schema = serving, newCatalog(*stored)
	}
	n.recordStart(fx)
	if n.phase == asking {
		fx.SetTimer(Timer{Kind: DeadlineTimer}, config.Deadline)
		n.attempt(fx)
	}
	return n
}

// Serving reports whether the node has joined.
func (n *Node) Serving() bool { return n.phase == serving }

// Version returns the version that the node holds.
func (n *Node) Version() Version { return n.schema.version }

// Lookup finds the table for a request, in a schema no older than the request needs. It fails with
// [ErrNoTable], or with [ErrNotReady], and then the node fetches what it lacks.
func (n *Node) Lookup(name string, need Version, fx *Effects) (Table, error) {
	if !n.Serving() || n.Version() < need {
		fx.record(n.id, "AnswerNotReady", version(need))
		n.want(need, fx)
		return Table{}, ErrNotReady
	}
	table, found := n.schema.tables[name]
	if !found {
		fx.record(n.id, "AnswerNotFound", version(need))
		return Table{}, ErrNoTable
	}
	fx.record(n.id, "AnswerFound", version(need))
	return table, nil
}

// CatchUp tells the node of a version, as from a heartbeat, so that no request has to wait for it.
func (n *Node) CatchUp(to Version, fx *Effects) {
	fx.record(n.id, "HearOfVersion", version(to))
	n.want(to, fx)
}

func (n *Node) want(v Version, fx *Effects) {
	if !n.Serving() || v <= n.Version() {
		return
	}
	idle := !n.lacking()
	if n.wanted = max(n.wanted, v); idle {
		n.pursue(fx)
	}
}

// Receive handles a message from a peer or the masters.
func (n *Node) Receive(m Message, fx *Effects) {
	switch m.Kind {
	case Target:
		n.learnTarget(m, fx)
	case Pull:
		n.servePull(m, fx)
	case Transfer, Lacking, Busy:
		n.hearAnswer(m, fx)
	}
}

func (n *Node) learnTarget(m Message, fx *Effects) {
	if n.phase != asking || m.From != MastersID || m.Incarnation != n.incarnation {
		return
	}
	fx.record(n.id, "LearnTarget", incarnation(m.Incarnation), version(m.Version))
	n.phase, n.wanted = pulling, m.Version
	n.backoff.Reset()
	n.attempt(fx)
}

func (n *Node) servePull(m Message, fx *Effects) {
	var from *catalog
	if n.Serving() {
		from = &n.schema
	}
	if n.transfers.serve(m, from, n.config.MaxTransfers, &fx.SourceEffects) {
		fx.record(n.id, "StartTransfer", version(n.Version()))
	}
}

// Transferred says that the transfer to a peer has ended.
func (n *Node) Transferred(to NodeID, fx *Effects) {
	if remove(&n.transfers, to) {
		fx.record(n.id, "EndTransfer")
	}
}

// Saved says that the update in Effects.Save is synced to the store.
func (n *Node) Saved(fx *Effects) {
	if n.saving == nil {
		return
	}
	fx.record(n.id, "Save")
	n.schema.apply(*n.saving, n.config.History)
	if n.saving = nil; n.phase == pulling {
		n.serve(fx)
	}
	if n.lacking() {
		n.pursue(fx)
	} else {
		n.rest(fx)
	}
}

func (n *Node) serve(fx *Effects) {
	fx.record(n.id, "Serve")
	n.phase = serving
}

// Timeout says that a timer has fired.
func (n *Node) Timeout(timer Timer, fx *Effects) {
	switch timer.Kind {
	case RetryTimer:
		n.attempt(fx)
	case PullTimer:
		n.endPull(timer.Source, "TimeOutPull", fx)
	case DeadlineTimer:
		n.giveUp(fx)
	}
}

// giveUp spares a node that is saving a schema, since it has had its answer.
func (n *Node) giveUp(fx *Effects) {
	if n.saving != nil || n.phase == exited {
		return
	}
	n.rest(fx)
	switch n.phase {
	case asking:
		fx.record(n.id, "GiveUp", histories.Text("reason", "no target"))
		n.phase, fx.Exit = exited, fmt.Errorf("%w within %v", ErrNoTarget, n.config.Deadline)
	case pulling:
		fx.record(n.id, "GiveUp", histories.Text("reason", "no schema"))
		n.phase, fx.Exit = exited, fmt.Errorf("%w within %v: version %d is needed, and %d of %d known peers are alive",
			ErrNoSchema, n.config.Deadline, n.wanted, len(n.peers.alive), len(n.peers.places))
	default:
		fx.record(n.id, "StopCatchingUp")
		n.wanted = 0
	}
}

func (n *Node) recordStart(fx *Effects) {
	fx.mention(n.id, n.Version())
	fx.record(n.id, "Start", incarnation(n.incarnation), histories.Flag("member", n.Serving()), version(n.Version()),
		histories.Number("pulls", n.config.MaxPulls), histories.Number("transfers", n.config.MaxTransfers))
}
