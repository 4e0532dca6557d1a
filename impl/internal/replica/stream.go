package replica

import (
	"iter"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

const (
	// streamWindow is how many chunks may await acknowledgement.
	streamWindow = 8
	// streamTimeouts is how many election time-outs a snapshot may go without progress.
	streamTimeouts = 5
)

// manifest says what a snapshot holds.
type manifest struct {
	At     position `json:"at"`
	Roster roster   `json:"roster"`
}

// stream sends a snapshot to one follower: a manifest and then each key and value, all with their
// lengths, cut into chunks of equal size.
type stream struct {
	to, number uint64
	view       storage.View
	next       func() (key, value []byte, ok bool)
	stop       func()

	unsent     []byte
	window     [][]byte // the messages from number acked on
	acked      uint64
	ended      bool // the last chunk has been cut
	progressAt time.Duration
	resendAt   time.Duration
}

func (s *stream) close() {
	s.stop()
	s.view.Close()
}

// startStream answers Raft's wish to send a snapshot.
func (r *Replica) startStream(m *raftpb.Message) {
	if r.role != raft.StateLeader || m.GetTerm() != r.term {
		return
	}
	must(r.store.Commit(false))
	o := &r.office
	r.endStreams(func(s *stream) bool { return s.to == m.GetTo() })
	o.lastStream++
	s := &stream{to: m.GetTo(), number: o.lastStream, view: r.store.View()}
	s.next, s.stop = iter.Pull2(s.view.Scan(span(storage.StatePrefix)))
	s.unsent = protowire.AppendBytes(nil, toJSON(manifest{r.log.applied, r.log.roster}))
	r.noteProgress(s)
	o.streams = append(o.streams, s)
	r.config.Logger.Info("sending a snapshot", "group", r.config.Group, "to", r.names[s.to], "index", r.log.applied.Index)
}

func (r *Replica) noteProgress(s *stream) {
	s.progressAt, s.resendAt = r.now, r.now+3*r.heartbeat()
}

func (r *Replica) endStreams(over func(*stream) bool) {
	r.office.streams = slices.DeleteFunc(r.office.streams, func(s *stream) bool {
		if !over(s) {
			return false
		}
		s.close()
		return true
	})
}

// pumpStreams ends the streams that are over, and posts what the others may send.
func (r *Replica) pumpStreams() {
	r.endStreams(r.settleStream)
	for _, s := range r.office.streams {
		if r.now >= s.resendAt {
			s.resendAt = r.now + r.config.ElectionTimeout/2
			for _, message := range s.window {
				r.post(r.names[s.to], message)
			}
		}
		for !s.ended && len(s.window) < streamWindow {
			message := r.cutChunk(s)
			s.window = append(s.window, message)
			r.post(r.names[s.to], message)
		}
	}
}

// settleStream reports whether a stream is over, and tells Raft how it went.
func (r *Replica) settleStream(s *stream) bool {
	switch {
	case r.progressOf(s.to).State != tracker.StateSnapshot:
	case s.ended && len(s.window) == 0:
		r.raft.ReportSnapshot(s.to, raft.SnapshotFinish)
	case r.now-s.progressAt < streamTimeouts*r.config.ElectionTimeout:
		return false
	case s.ended: // it may be busy installing; if not, Raft's next probe finds out
		r.raft.ReportSnapshot(s.to, raft.SnapshotFinish)
	default:
		r.raft.ReportSnapshot(s.to, raft.SnapshotFailure)
	}
	return true
}

func (r *Replica) cutChunk(s *stream) []byte {
	var last uint64
	for len(s.unsent) <= r.config.ChunkBytes {
		key, value, ok := s.next()
		if !ok {
			s.ended, last = true, 1
			break
		}
		s.unsent = protowire.AppendBytes(protowire.AppendBytes(s.unsent, key[len(storage.StatePrefix):]), value)
	}
	size := min(len(s.unsent), r.config.ChunkBytes)
	message := append(r.envelope(kindChunk, r.term, s.number, s.acked+uint64(len(s.window)), last), s.unsent[:size]...)
	s.unsent = s.unsent[size:]
	return message
}

func (r *Replica) receiveChunkAck(from uint64, body []byte) error {
	var term, number, received uint64
	if _, ok := cutNumbers(body, &term, &number, &received); !ok {
		return errMalformed
	}
	for _, s := range r.office.streams {
		if term == r.term && s.to == from && s.number == number && received > s.acked && received-s.acked <= uint64(len(s.window)) {
			s.window = slices.Delete(s.window, 0, int(received-s.acked))
			s.acked = received
			r.noteProgress(s)
		}
	}
	return nil
}
