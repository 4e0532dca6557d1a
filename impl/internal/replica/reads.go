package replica

import (
	"encoding/binary"
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// round asks a quorum whether this member still leads.
type round struct {
	number uint64
	sentAt time.Duration
	reads  []uint64
}

// Read asks for ReadReady(token). Reads become ready in order.
func (r *Replica) Read(token uint64) error {
	switch {
	case !r.office.leading:
		return ErrNotLeader
	case r.office.waitingReads >= MaxReads:
		return fmt.Errorf("%w: %d reads are waiting for a quorum", ErrBusy, MaxReads)
	}
	r.office.reads = append(r.office.reads, token)
	r.office.waitingReads++
	return nil
}

// confirm renews the lease and releases reads. Their index was committed, so it is applied by now.
func (r *Replica) confirm(states []raft.ReadState) {
	o := &r.office
	for _, state := range states {
		var term, number uint64
		cutNumbers(state.RequestCtx, &term, &number)
		for term == r.term && len(o.rounds) > 0 && o.rounds[0].number <= number {
			done := o.rounds[0]
			o.rounds = o.rounds[1:]
			o.leaseUntil = done.sentAt + r.config.ElectionTimeout*4/5
			o.waitingReads -= len(done.reads)
			r.release(done.reads)
		}
	}
}

func (r *Replica) release(reads []uint64) {
	for _, token := range reads {
		must(r.store.Err())
		if r.office.leading { // an earlier one may have resigned
			r.config.Machine.ReadReady(token)
		}
	}
}

// noteSent keeps what later answers are checked against.
func (r *Replica) noteSent(m *raftpb.Message) {
	if m.GetType() == raftpb.MsgHeartbeat && m.GetTerm() == r.term {
		r.office.lastProbe = max(r.office.lastProbe, probeOf(m))
	}
}

// probeOf returns Raft's number for the round that a heartbeat or its answer belongs to.
func probeOf(m *raftpb.Message) uint64 {
	if len(m.GetContext()) == 0 {
		return 0
	}
	return binary.LittleEndian.Uint64(m.GetContext())
}
