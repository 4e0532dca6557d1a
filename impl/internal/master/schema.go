package master

import (
	"errors"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/replica"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// schema drives the masters' core of bootstrap, through which every read of the masters goes.
type schema struct {
	core      *bootstrap.Masters
	fx        bootstrap.MasterEffects
	transfers timers.Set[bootstrap.NodeID]
	reads     map[bootstrap.ReadID]retry.Request
	lastRead  bootstrap.ReadID
}

func (m *Master) loadSchema() {
	stored, _ := m.LoadSchema(schemaPrefix)
	m.schema.core = bootstrap.NewMasters(m.Self.Name, m.Tuning.Bootstrap, stored, 0)
	m.schema.fx.Recording, m.schema.reads = m.Recording(), map[bootstrap.ReadID]retry.Request{}
}

// withSchema gives the core an input, and carries out the effects.
func (m *Master) withSchema(input func(*bootstrap.MasterEffects)) {
	s := &m.schema
	input(&s.fx)
	m.Note(s.fx.Committed, s.fx.Local)
	for _, update := range s.fx.Store {
		m.StoreSchema(schemaPrefix, update)
	}
	for _, message := range s.fx.Send {
		member.Send(&m.Base, string(message.To), wire.BootstrapKind, message)
	}
	for _, message := range s.fx.Transfers {
		member.Send(&m.Base, string(message.To), wire.BootstrapKind, message)
		s.transfers.Set(message.To, m.Now+member.TransferTime(message.Update))
	}
	if s.fx.Confirm {
		_ = m.Replica.Read(0) // it fails only if this is not the leader, and then the core has been told
	}
	for _, id := range s.fx.Ready {
		m.answer(m.takeRead(id))
	}
	for _, id := range s.fx.Refused {
		m.TurnAway(m.takeRead(id), replica.ErrNotLeader)
	}
	s.fx.Reset()
}

func (m *Master) startRead(request retry.Request) {
	s := &m.schema
	s.lastRead++
	s.reads[s.lastRead] = request
	m.withSchema(func(fx *bootstrap.MasterEffects) {
		if err := s.core.Read(s.lastRead, fx); err != nil {
			m.TurnAway(m.takeRead(s.lastRead), err)
		}
	})
}

func (m *Master) takeRead(id bootstrap.ReadID) retry.Request {
	defer delete(m.schema.reads, id)
	return m.schema.reads[id]
}

// confirm passes on a read that the replica has both confirmed and caught up with.
func (m *Master) confirm() {
	applied := m.Replica.Status().Applied
	m.withSchema(func(fx *bootstrap.MasterEffects) {
		m.schema.core.Advance(applied, fx)
		m.schema.core.Confirmed(applied, fx)
	})
}

func (m *Master) receiveBootstrap(from member.Peer, frame wire.Frame) error {
	message, err := wire.Decode[bootstrap.Message](frame.Body)
	if err != nil {
		return err
	}
	if string(message.From) != from.Identity.Name || message.To != bootstrap.MastersID {
		return member.ErrForbidden
	}
	m.withSchema(func(fx *bootstrap.MasterEffects) { m.schema.core.Receive(message, fx) })
	return nil
}

func (m *Master) advanceSchema() { m.schema.transfers.Fire(m.Now, m.schema.core.Transferred) }

func (m *Master) createTable(name string) (err error) {
	m.withSchema(func(fx *bootstrap.MasterEffects) {
		_, err = m.schema.core.Apply(bootstrap.Change{Table: bootstrap.Table{Name: name}}, fx)
	})
	switch {
	case errors.Is(err, bootstrap.ErrTableExists):
		return wire.Refuse(api.ErrExists, "the table %q already exists", name)
	case errors.Is(err, bootstrap.ErrTooManyTables):
		return wire.Refuse(api.ErrLimit, "%v", err)
	default:
		return err
	}
}
