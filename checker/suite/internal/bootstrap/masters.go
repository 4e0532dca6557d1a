package bootstrap

import (
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/bootstrap"
)

// masters are the masters' core and a driver. The log is committed apart from the leader applying
// it, which stands for a leader that is new, slow or deposed.
type masters struct {
	config impl.Config `explore:"ignore"`
	users  users       `explore:"ignore"`

	core   *impl.Masters
	log    []entry
	store  replica
	older  replica // the store of a replica that is one entry behind
	quorum *int    // the length of the log when the core asked to confirm it
	outbox outbox

	// Reads and joiners note the length of the log as they come.
	reads   map[impl.ReadID]waitingRead
	joiners map[impl.NodeID]waitingJoiner
}

type entry struct {
	change impl.Change
	call   int // zero if no client waits for it
}

type replica struct {
	disk
	applied int
}

type waitingRead struct{ call, committed int }

type waitingJoiner struct {
	incarnation uint64
	committed   int
}

// firstIndex is where the log starts, so that no index is a version by chance.
const firstIndex = 100

func newMasters(config impl.Config, stored disk, u users) *masters {
	return &masters{config: config, users: u, store: replica{disk: stored}, older: replica{disk: stored}, joiners: map[impl.NodeID]waitingJoiner{}}
}

func (m *masters) Receive(received message, out *out) {
	if m.core == nil {
		m.restart(out)
	}
	if received.Kind == impl.Ask && received.Incarnation > m.joiners[received.From].incarnation {
		m.joiners[received.From] = waitingJoiner{received.Incarnation, len(m.log)}
	}
	m.drive(out, func(fx *impl.MasterEffects) { m.core.Receive(received.Message, fx) })
}

func (m *masters) Waiting() bool { return len(m.reads) > 0 }

func (m *masters) Steps() []step {
	if m.core == nil {
		return []step{{Name: "starts", Kind: world.Must, Do: m.restart}}
	}
	steps := []step{{Name: "restarts", Kind: world.Crash, Do: m.restart}}
	if m.older.applied < m.store.applied {
		steps = append(steps, step{Name: "restarts with its last entry not applied", Kind: world.Crash, Do: func(out *out) {
			m.store = m.older
			m.restart(out)
		}})
	}
	if m.store.applied < len(m.log) {
		steps = append(steps, step{Name: "applies an entry", Kind: world.Prompt, Do: m.apply})
	}
	if m.quorum != nil {
		steps = append(steps, step{Name: "hears from a quorum", Kind: world.Prompt, Do: m.confirm})
	}
	if m.quorum != nil || m.store.applied < len(m.log) {
		steps = append(steps, step{Name: "loses the lead and wins it again", Kind: world.Crash, Do: m.reelect})
	}
	return slices.Concat(steps, m.outbox.steps(func(to impl.NodeID, _ *out) { m.core.Transferred(to) }), m.users.atMasters(m))
}

// drive gives the core an input and carries out its effects.
func (m *masters) drive(out *out, input func(*impl.MasterEffects)) {
	var fx impl.MasterEffects
	fx.Recording = true
	input(&fx)
	rig.Record(&fx.Effects, out)
	for _, update := range fx.Store {
		m.store.disk = m.store.after(update)
	}
	m.users.checkStore(impl.MastersID, m.store.disk, out)
	for _, sent := range fx.Send {
		if joiner := m.joiners[sent.To]; sent.Kind == impl.Target && sent.Incarnation == joiner.incarnation {
			m.checkRead(joiner.committed, sent.Version, out)
		}
		send(sent, out)
	}
	m.outbox.add(fx.Transfers, m.config, out)
	m.endReads(&fx, out)
	if fx.Confirm && m.quorum != nil {
		out.Break(oneAtATime, "the masters ask a quorum again")
	} else if fx.Confirm {
		m.quorum = new(len(m.log))
	}
}

func (m *masters) read(call int, out *out) {
	id := impl.ReadID(call)
	m.reads[id] = waitingRead{call, len(m.log)}
	m.drive(out, func(fx *impl.MasterEffects) {
		switch err := m.core.Read(id, fx); {
		case err == nil:
		case len(m.reads)+len(m.joiners) <= m.config.MaxReads:
			out.Break(readsAreTaken, "the masters refuse a read: %v", err)
		default:
			fx.Refused = append(fx.Refused, id)
		}
	})
}

func (m *masters) endReads(fx *impl.MasterEffects, out *out) {
	for _, id := range fx.Ready {
		m.checkRead(m.reads[id].committed, m.core.Version(), out)
		m.users.read(m.reads[id].call, m.core, out)
		delete(m.reads, id)
	}
	for _, id := range fx.Refused {
		m.users.lost(m.reads[id].call)
		delete(m.reads, id)
	}
}

func (m *masters) checkRead(committed int, answer impl.Version, out *out) {
	if m.store.applied < committed || answer != m.store.version {
		out.Break(readsAreFresh, "the masters answer with version %d, having applied %d of %d entries and stored version %d",
			answer, m.store.applied, committed, m.store.version)
	}
}

func (m *masters) apply(out *out) {
	e := &m.log[m.store.applied]
	m.older = m.store
	m.store.applied++
	m.drive(out, func(fx *impl.MasterEffects) {
		version, err := m.core.Apply(e.change, fx)
		m.users.changed(e.call, version, err)
		m.core.Advance(firstIndex+uint64(m.store.applied), fx)
	})
	e.call = 0
}

func (m *masters) confirm(out *out) {
	committed := firstIndex + uint64(*m.quorum)
	m.quorum = nil
	m.drive(out, func(fx *impl.MasterEffects) { m.core.Confirmed(committed, fx) })
}

func (m *masters) restart(out *out) {
	for i := range m.log {
		m.users.lost(m.log[i].call)
		m.log[i].call = 0
	}
	for _, id := range slices.Sorted(maps.Keys(m.reads)) {
		m.users.lost(m.reads[id].call)
	}
	m.reads, m.quorum, m.outbox = map[impl.ReadID]waitingRead{}, nil, nil
	m.core = impl.NewMasters("m0", m.config, m.store.schema(), firstIndex+uint64(m.store.applied))
	m.drive(out, m.core.Lead)
}

func (m *masters) reelect(out *out) {
	m.quorum = nil
	m.drive(out, m.core.Follow)
	m.drive(out, m.core.Lead)
}
