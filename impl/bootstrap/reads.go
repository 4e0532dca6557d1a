package bootstrap

import "errors"

// ReadID is the driver's name for a client's read.
type ReadID uint64

// The reasons for which a read is not taken. A client may try again.
var (
	ErrNotLeader    = errors.New("this master does not lead")
	ErrTooManyReads = errors.New("too many reads are waiting for the masters")
)

// round is one wait for a quorum, shared by all who came before it began.
type round struct {
	reads   []ReadID
	joiners []NodeID
	asked   map[NodeID]uint64 // the latest incarnation of each joiner

	confirmed bool
	committed uint64 // the index that the quorum gave
}

func (r *round) size() int { return len(r.reads) + len(r.joiners) }

// Read starts a linearizable read. Unless it fails, the read comes back as ready or refused.
func (m *Masters) Read(id ReadID, fx *MasterEffects) error {
	switch {
	case !m.leading:
		return ErrNotLeader
	case m.next.size() >= m.config.MaxReads:
		return ErrTooManyReads
	}
	m.next.reads = append(m.next.reads, id)
	m.beginRead(fx)
	return nil
}

func (m *Masters) hearAsk(ask Message, fx *MasterEffects) {
	if m.next.size() >= m.config.MaxReads {
		return
	}
	if m.next.asked == nil {
		m.next.asked = map[NodeID]uint64{}
	}
	if _, waiting := m.next.asked[ask.From]; !waiting {
		m.next.joiners = append(m.next.joiners, ask.From)
	}
	m.next.asked[ask.From] = max(m.next.asked[ask.From], ask.Incarnation)
	fx.record(ask.From, "HearAsk", incarnation(ask.Incarnation))
	m.beginRead(fx)
}

// Confirmed says that a quorum still follows this leader, and how much of the log is committed.
func (m *Masters) Confirmed(committed uint64, fx *MasterEffects) {
	if m.open != nil {
		m.open.confirmed, m.open.committed = true, committed
		m.finishRead(fx)
	}
}

// Advance says that every entry of the log up to an index has been applied.
func (m *Masters) Advance(applied uint64, fx *MasterEffects) {
	m.applied = applied
	m.finishRead(fx)
}

func (m *Masters) beginRead(fx *MasterEffects) {
	if m.open != nil || m.next.size() == 0 {
		return
	}
	m.open, m.next, fx.Confirm = new(m.next), round{}, true
	fx.record(MastersID, "BeginRead", m.replica())
	for _, joiner := range m.open.joiners {
		fx.record(joiner, "BeginRead", m.replica())
	}
}

// finishRead answers the open round once the replica has caught up with the quorum.
func (m *Masters) finishRead(fx *MasterEffects) {
	r := m.open
	if r == nil || !r.confirmed || m.applied < r.committed {
		return
	}
	m.recordAnswer(MastersID, fx)
	fx.Ready = append(fx.Ready, r.reads...)
	for _, joiner := range r.joiners {
		fx.mention(joiner, m.Version())
		m.recordAnswer(joiner, fx)
		fx.Send = append(fx.Send, Message{Kind: Target, From: MastersID, To: joiner, Incarnation: r.asked[joiner], Version: m.Version()})
	}
	m.open = nil
	m.beginRead(fx)
}

func (m *Masters) recordAnswer(about NodeID, fx *MasterEffects) {
	fx.record(about, "Apply", m.replica(), version(m.Version()))
	fx.record(about, "AnswerRead", m.replica(), version(m.Version()))
}
