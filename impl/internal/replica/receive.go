package replica

import (
	"errors"
	"fmt"
	"math"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// A message is its kind, the sender's Raft ID and folder, and then a body.
const (
	kindRaft     byte = iota + 1 // a raftpb.Message
	kindGreeting                 // an identity, as JSON
	kindRefusal                  // the folder that the receiver's name does not stand for
	kindChunk                    // term, stream, sequence number, 1 if it is the last, and data
	kindChunkAck                 // term, stream, and the number of chunks received
	kindSpent                    // the last entry that every member holds
)

// maxCount is above any real term or index, and far from overflow.
const maxCount = math.MaxInt64

var errMalformed = errors.New("it is malformed")

type letter struct {
	to      string
	message []byte
}

func (r *Replica) envelope(kind byte, numbers ...uint64) []byte {
	message := append(make([]byte, 0, 96), kind)
	return appendNumbers(appendNumbers(message, r.id, r.identity.Folder), numbers...)
}

func (r *Replica) post(to string, message []byte) { r.outbox = append(r.outbox, letter{to, message}) }

func (r *Replica) sendOutbox() {
	must(r.store.Err())
	for _, l := range r.outbox {
		r.config.Send(l.to, l.message)
	}
	r.outbox = nil
}

// Receive takes a message, which it does not keep, from a peer whose name the transport has
// authenticated as one of this group's. It may call Follow. An error is only worth logging: it says
// why the message was dropped.
func (r *Replica) Receive(from string, message []byte) (err error) {
	if r.failure != nil {
		return r.failure
	}
	defer r.catch(&err)
	if err := r.receive(from, message); err != nil {
		return fmt.Errorf("dropped a message from %q: %w", from, err)
	}
	return nil
}

func (r *Replica) receive(from string, message []byte) error {
	if len(message) == 0 || len(message) > MaxMessage {
		return errMalformed
	}
	var id, folder uint64
	body, ok := cutNumbers(message[1:], &id, &folder)
	switch kind := message[0]; {
	case !ok || folder == 0:
		return errMalformed
	case id == r.id || r.names[id] != from && id != r.idOf(from) || from == "":
		return errors.New("it was written by another member or for another group")
	case r.log.roster.retired(from):
		return nil
	case kind == kindRefusal:
		return r.receiveRefusal(from, body)
	case !r.recognize(from, folder):
		r.post(from, r.envelope(kindRefusal, folder))
		return errors.New("that member has lost its data folder and must be replaced")
	case kind == kindGreeting:
		return r.receiveGreeting(from, folder, body)
	case r.identity.founding():
		return nil
	}
	r.names[id] = from // it may be a member that this one has not heard of yet
	switch message[0] {
	case kindRaft:
		return r.receiveRaft(id, body)
	case kindChunk:
		return r.receiveChunk(id, body)
	case kindChunkAck:
		return r.receiveChunkAck(id, body)
	case kindSpent:
		if _, ok := cutNumbers(body, &r.spent); ok {
			return nil
		}
	}
	return errMalformed
}

func (r *Replica) receiveRaft(from uint64, body []byte) error {
	m := &raftpb.Message{}
	if proto.Unmarshal(body, m) != nil || m.GetFrom() != from || m.GetTo() != r.id || !wellFormed(m) {
		return errMalformed
	}
	current := m.GetTerm() == r.term && r.role == raft.StateLeader
	switch m.GetType() {
	case raftpb.MsgVote, raftpb.MsgPreVote:
		if !r.mayVote(m) {
			return nil
		}
	case raftpb.MsgHeartbeat:
		if m.GetTerm() >= r.term && m.GetCommit() > r.log.last() {
			must(fmt.Errorf("%w (%s knows that it held entry %d)", ErrLostData, r.names[from], m.GetCommit()))
		}
	case raftpb.MsgAppResp, raftpb.MsgHeartbeatResp:
		if current && (m.GetIndex() > r.log.last() || probeOf(m) > r.office.lastProbe) {
			return errors.New("it answers what was never sent")
		}
	}
	if current {
		r.office.heardAt[from] = r.now
	}
	r.step(m)
	return nil
}

// mayVote reports whether a request for a vote may be heard. A successor that the leader chose needs
// no lease to run out.
func (r *Replica) mayVote(m *raftpb.Message) bool {
	chosen := m.GetType() == raftpb.MsgVote && string(m.GetContext()) == "CampaignTransfer"
	return len(r.log.roster.Members) > 0 && (chosen || !r.loyal())
}

func (r *Replica) step(m *raftpb.Message) {
	oldTerm := r.term
	_ = r.raft.Step(m) // it refuses only answers from strangers
	r.observe()
	if m.GetTerm() != r.term || r.role == raft.StateLeader {
		return
	}
	switch m.GetType() {
	case raftpb.MsgApp, raftpb.MsgHeartbeat, raftpb.MsgSnap:
		r.election.heard, r.election.leader = true, r.names[m.GetFrom()]
	case raftpb.MsgVote:
		if r.term > oldTerm && r.raft.BasicStatus().GetVote() == m.GetFrom() {
			r.postponeCampaign()
		}
	}
}

// wellFormed reports whether a peer could have sent m. Raft trusts what it is given.
func wellFormed(m *raftpb.Message) bool {
	if m.GetTerm() == 0 || max(m.GetTerm(), m.GetIndex(), m.GetCommit()) > maxCount {
		return false
	}
	switch m.GetType() {
	case raftpb.MsgApp:
		return wellFormedEntries(m)
	case raftpb.MsgHeartbeat, raftpb.MsgHeartbeatResp:
		return len(m.GetContext()) == 0 || len(m.GetContext()) == 8
	case raftpb.MsgAppResp:
		return len(m.GetContext()) == 0
	case raftpb.MsgVote, raftpb.MsgVoteResp, raftpb.MsgPreVote, raftpb.MsgPreVoteResp, raftpb.MsgTimeoutNow:
		return true
	}
	return false
}

func wellFormedEntries(m *raftpb.Message) bool {
	term := m.GetLogTerm()
	if (term == 0) != (m.GetIndex() == 0) {
		return false
	}
	for i, entry := range m.GetEntries() {
		if entry.GetIndex() != m.GetIndex()+uint64(i)+1 || entry.GetTerm() < max(term, 1) || !wellFormedData(entry) {
			return false
		}
		term = entry.GetTerm()
	}
	return term <= m.GetTerm()
}

func wellFormedData(entry *raftpb.Entry) bool {
	if entry.GetType() != raftpb.EntryNormal {
		_, err := decodeChange(entry.GetData())
		return err == nil
	}
	for pack := entry.GetData(); len(pack) > 0; {
		_, size := protowire.ConsumeBytes(pack)
		if size < 0 {
			return false
		}
		pack = pack[size:]
	}
	return true
}
