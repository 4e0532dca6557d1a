package replica

import (
	"slices"
	"testing"

	"go.etcd.io/raft/v3/raftpb"
)

func TestReceiveRefuses(t *testing.T) {
	w, leader, b, c := trio(t, 1)
	fromB := func(m *raftpb.Message) []byte {
		m.From, m.To, m.Term = new(b.replica.id), new(leader.replica.id), new(leader.replica.term)
		return appendProto(b.replica.envelope(kindRaft), m)
	}
	answer := fromB(&raftpb.Message{Type: raftpb.MsgHeartbeatResp.Enum()})
	w.check(leader.replica.Receive(b.name, answer))
	if leader.replica.Receive(c.name, answer) == nil {
		t.Error("one member's message passed as another's")
	}
	stranger := newWorld(t, 1)
	stranger.config.Group = "other"
	for what, message := range map[string][]byte{
		"nothing":            nil,
		"a torn message":     answer[:len(answer)-1],
		"another group's":    stranger.add(b.name).replica.envelope(kindRefusal, leader.replica.identity.Folder),
		"another folder's":   slices.Concat(answer[:headerBytes-8], []byte("12345678"), answer[headerBytes:]),
		"a proposal":         fromB(&raftpb.Message{Type: raftpb.MsgProp.Enum()}),
		"a bare snapshot":    fromB(&raftpb.Message{Type: raftpb.MsgSnap.Enum()}),
		"an unsent entry":    fromB(&raftpb.Message{Type: raftpb.MsgAppResp.Enum(), Index: new(uint64(99))}),
		"an unsent round":    fromB(&raftpb.Message{Type: raftpb.MsgHeartbeatResp.Enum(), Context: []byte("12345678")}),
		"a short round":      fromB(&raftpb.Message{Type: raftpb.MsgHeartbeatResp.Enum(), Context: []byte("1")}),
		"entries with a gap": fromB(&raftpb.Message{Type: raftpb.MsgApp.Enum(), Entries: []*raftpb.Entry{{Index: new(uint64(9))}}}),
	} {
		if leader.replica.Receive(b.name, message) == nil {
			t.Errorf("%s was accepted", what)
		}
	}
	w.write(1)
}

// lax is a state machine with no rules, for a member that is told lies.
type lax struct{ StateMachine }

func (lax) Apply(uint64, []byte) {}
func (lax) Restored()            {}

// FuzzReceive gives any body a true envelope. A member may stop on a lie, but it may not panic.
func FuzzReceive(f *testing.F) {
	w := newWorld(f, 1, "a", "b", "c")
	seen := map[[2]int]int{}
	w.tap = func(p packet) bool {
		kind := [2]int{int(p.message[0]), int(raftMessage(p.message).GetType())}
		if seen[kind]++; seen[kind] <= 3 {
			f.Add(p.from[0]-'a', p.to[0]-'a', p.message[0], p.message[headerBytes:])
		}
		return true
	}
	w.write(1)
	w.add("d")
	w.leader().do(func(r *Replica) { w.check(r.Add("d")) })
	w.run(timeout)

	f.Fuzz(func(t *testing.T, sender, receiver, kind byte, body []byte) {
		w := newWorld(t, 1, "a", "b", "c")
		if sender < 128 { // else the group is still being founded
			w.write(1)
		}
		w.add("d")
		from, to := w.members[sender%4], w.members[receiver%4].replica
		to.config.Machine, to.config.Send = lax{to.config.Machine}, func(string, []byte) {}
		for _, message := range [][]byte{body, slices.Concat(from.replica.envelope(kind), body)} {
			_ = to.Receive(from.name, message)
			_ = to.Flush()
		}
		to.Advance(w.now + 2*timeout)
		_ = to.Flush()
		to.Close()
	})
}
