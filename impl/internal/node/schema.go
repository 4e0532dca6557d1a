package node

import (
	"cmp"
	"slices"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// schema drives the node's core of bootstrap.
type schema struct {
	core      *bootstrap.Node
	fx        bootstrap.Effects
	timers    timers.Set[bootstrap.Timer]
	transfers timers.Set[bootstrap.NodeID]
	peers     []wire.Peer
	pulls     uint64
}

func (n *Node) startSchema(config Config) {
	settings := n.Tuning.Bootstrap
	settings.Deadline = cmp.Or(config.JoinDeadline, settings.Deadline)
	var stored *bootstrap.Schema
	if found, joined := n.LoadSchema(schemaPrefix); joined {
		stored = &found
	}
	n.schema.fx.Recording = n.Recording()
	n.withSchema(func(fx *bootstrap.Effects) {
		n.schema.core = bootstrap.StartNode(bootstrap.NodeID(n.Self.Name), n.Starts, settings, stored, fx)
	})
}

// withSchema gives the core an input, and carries out the effects.
func (n *Node) withSchema(input func(*bootstrap.Effects)) {
	s := &n.schema
	input(&s.fx)
	n.Note(nil, s.fx.Local)
	for _, m := range slices.Concat(s.fx.Send, s.fx.Transfers) {
		n.sendBootstrap(m)
	}
	s.timers.Update(s.fx.Timers, n.Now, n.Random)
	n.Exit(s.fx.Exit)
	save := s.fx.Save
	if s.fx.Reset(); save != nil {
		n.StoreSchema(schemaPrefix, *save)
		n.Sync()
		n.withSchema(s.core.Saved)
		n.ReportSoon()
	}
}

func (n *Node) sendBootstrap(m bootstrap.Message) {
	switch m.Kind {
	case bootstrap.Pull:
		n.schema.pulls++
	case bootstrap.Transfer:
		n.schema.transfers.Set(m.To, n.Now+member.TransferTime(m.Update))
	}
	if m.To == bootstrap.MastersID {
		member.SendToGroup(&n.Base, api.Masters, "", wire.BootstrapKind, m)
	} else {
		member.Send(&n.Base, string(m.To), wire.BootstrapKind, m)
	}
}

func (n *Node) receiveBootstrap(from member.Peer, frame wire.Frame) error {
	m, err := wire.Decode[bootstrap.Message](frame.Body)
	if err != nil {
		return err
	}
	sender := from.Identity.Name
	if member.GroupOf(from) == api.Masters {
		sender = api.Masters
	}
	if string(m.From) != sender || string(m.To) != n.Self.Name {
		return member.ErrForbidden
	}
	n.withSchema(func(fx *bootstrap.Effects) { n.schema.core.Receive(m, fx) })
	return nil
}

func (n *Node) hearOfSchema(tidings wire.Tidings) {
	n.withSchema(func(fx *bootstrap.Effects) {
		for _, old := range n.schema.peers {
			if !slices.ContainsFunc(tidings.Peers, func(p wire.Peer) bool { return p.Name == old.Name }) {
				n.schema.core.SetPeer(bootstrap.NodeID(old.Name), bootstrap.Departed, fx)
			}
		}
		for _, peer := range tidings.Peers {
			presence := bootstrap.Down
			if peer.Alive {
				presence = bootstrap.Alive
			}
			n.schema.core.SetPeer(bootstrap.NodeID(peer.Name), presence, fx)
		}
		if n.schema.peers = tidings.Peers; tidings.Schema > n.schema.core.Version() {
			n.schema.core.CatchUp(tidings.Schema, fx)
		}
	})
}

func (n *Node) lookUp(table string, need bootstrap.Version) (err error) {
	n.withSchema(func(fx *bootstrap.Effects) { _, err = n.schema.core.Lookup(table, need, fx) })
	return err
}

func (n *Node) advanceSchema() {
	s := &n.schema
	s.timers.Fire(n.Now, func(timer bootstrap.Timer) {
		n.withSchema(func(fx *bootstrap.Effects) { s.core.Timeout(timer, fx) })
	})
	s.transfers.Fire(n.Now, func(to bootstrap.NodeID) {
		n.withSchema(func(fx *bootstrap.Effects) { s.core.Transferred(to, fx) })
	})
}

// Schema returns the version of the schema that the node holds, and how many pulls it has sent.
func (n *Node) Schema() (version, pulls uint64) {
	return uint64(n.schema.core.Version()), n.schema.pulls
}
