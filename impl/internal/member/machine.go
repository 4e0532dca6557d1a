package member

import (
	"cmp"
	"fmt"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// Propose puts an entry in the log, unless the log is full or the member does not lead.
func Propose[E any](b *Base, kind wire.Kind, entry E) error {
	b.frame = wire.AppendTo(wire.Frame{Kind: kind}.Append(b.frame[:0]), entry)
	return b.Replica.Propose(b.frame)
}

// guardedStore commits nothing after a failure, so that an entry which was not applied or recorded
// in full is applied again at the next start. It records the steps so far first, since a crash may
// leave what they led to in the store.
type guardedStore struct {
	storage.Store
	base *Base
}

func (s guardedStore) Commit(sync bool) error {
	if s.base.writeLocalSteps(); s.base.err != nil {
		return s.base.err
	}
	return s.Store.Commit(sync)
}

// stateMachine is the base as its replica sees it.
type stateMachine Base

func (m *stateMachine) Apply(index uint64, data []byte) {
	b := (*Base)(m)
	b.writeLocalSteps()
	entry, err := wire.ParseFrame(data)
	if err == nil {
		err = b.role.Apply(entry)
	}
	if err != nil {
		b.Fail(fmt.Errorf("entry %d of the log cannot be applied: %w", index, cmp.Or(b.Store.Err(), err)))
	}
	b.writeCommittedSteps(index)
}

func (m *stateMachine) Lead() {
	b := (*Base)(m)
	b.Log.Info("leading", "term", b.Replica.Status().Term)
	b.Leading, b.current = true, false
	b.ReportSoon()
	b.Retry.Lead()
	b.role.Lead()
}

func (m *stateMachine) Follow() {
	b := (*Base)(m)
	b.Log.Info("no longer leading")
	b.Leading = false
	b.ReportSoon()
	b.abandonRequests()
	b.role.Follow()
}

func (m *stateMachine) ReadReady(token uint64) { m.role.ReadReady(token) }

func (m *stateMachine) Restored() { m.role.Load() }

func (m *stateMachine) MembersChanged() { (*Base)(m).ReportSoon() }
