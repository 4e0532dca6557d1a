package replica

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// noticeDelay is the part of the election time-out for which a notice waits. Under load, the next
// append makes it needless, which spares each follower a turn and an answer.
const noticeDelay = 500

// notice is an append without entries: it only tells a follower of the commit index, or probes it.
type notice struct {
	message *raftpb.Message
	dueAt   time.Duration
}

// promisesNothing reports whether a message may leave before the sender's disk is synced.
func promisesNothing(m *raftpb.Message) bool {
	kind := m.GetType()
	return kind == raftpb.MsgApp || kind == raftpb.MsgHeartbeat || kind == raftpb.MsgHeartbeatResp
}

func (r *Replica) sendRaft(messages []*raftpb.Message, chosen func(*raftpb.Message) bool) {
	for i, m := range messages {
		switch {
		case !chosen(m) || superseded(m, messages[i+1:]):
		case m.GetType() == raftpb.MsgSnap:
			r.startStream(m)
		case m.GetType() == raftpb.MsgApp && r.withhold(m):
		default:
			r.sendNow(m)
		}
	}
}

func (r *Replica) sendNow(m *raftpb.Message) {
	if to, known := r.names[m.GetTo()]; known {
		r.noteSent(m)
		r.config.Send(to, appendProto(r.envelope(kindRaft), m))
	}
}

// superseded reports whether m is a heartbeat, and one of the next few messages says all that it does.
func superseded(m *raftpb.Message, later []*raftpb.Message) bool {
	return m.GetType() == raftpb.MsgHeartbeat && slices.ContainsFunc(later[:min(len(later), MaxMembers)], func(next *raftpb.Message) bool {
		return next.GetTo() == m.GetTo() && next.GetType() == m.GetType()
	})
}

// withhold keeps an append back if it is a notice. Any append takes the place of the notice before it.
func (r *Replica) withhold(m *raftpb.Message) bool {
	dueAt := r.now + r.config.ElectionTimeout/noticeDelay
	if at := slices.IndexFunc(r.notices, func(n notice) bool { return n.message.GetTo() == m.GetTo() }); at >= 0 {
		dueAt, r.notices = r.notices[at].dueAt, slices.Delete(r.notices, at, at+1)
	}
	if len(m.GetEntries()) > 0 {
		return false
	}
	r.notices = append(r.notices, notice{m, dueAt})
	return true
}

// sendNotices sends those that are due, or all.
func (r *Replica) sendNotices(all bool) {
	r.notices = slices.DeleteFunc(r.notices, func(n notice) bool {
		if !all && r.now < n.dueAt {
			return false
		}
		r.sendNow(n.message)
		return true
	})
}
