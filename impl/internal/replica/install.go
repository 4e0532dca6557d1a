package replica

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

// incoming is a snapshot that is being received. It is staged beside the state, which stays whole.
type incoming struct {
	term, number uint64 // of the latest stream
	received     uint64 // chunks
	staging      bool
	complete     bool // Raft has been offered it, and may ask for it in the next Flush
	manifest     *manifest
	partial      []byte           // the start of a pair whose end is yet to come
	early        map[uint64]chunk // chunks that overtook an earlier one
	heardAt      time.Duration
}

type chunk struct {
	data []byte
	last bool
}

func (r *Replica) receiveChunk(from uint64, body []byte) error {
	var term, number, sequence, last uint64
	data, ok := cutNumbers(body, &term, &number, &sequence, &last)
	if !ok || term == 0 || term > maxCount {
		return errMalformed
	}
	in := &r.incoming
	switch age := cmp.Or(cmp.Compare(term, in.term), cmp.Compare(number, in.number)); {
	case term < r.term || age < 0 || in.complete || age > 0 && sequence >= streamWindow:
		return nil
	case age > 0:
		r.dropStage()
		*in = incoming{term: term, number: number, staging: true, early: map[uint64]chunk{}}
	}
	in.heardAt = r.now
	if in.staging && sequence-in.received < streamWindow {
		in.early[sequence] = chunk{bytes.Clone(data), last != 0}
	}
	if err := r.stageChunks(from); err != nil {
		r.dropStage()
		return err
	}
	r.post(r.names[from], r.envelope(kindChunkAck, term, number, in.received))
	return nil
}

// stageChunks stages the chunks that are next in order, and offers Raft the snapshot after the last.
func (r *Replica) stageChunks(from uint64) error {
	in := &r.incoming
	for next, ok := in.early[in.received]; ok; next, ok = in.early[in.received] {
		delete(in.early, in.received)
		in.received++
		in.partial = append(in.partial, next.data...)
		if err := r.stagePairs(); err != nil {
			return err
		}
		if next.last {
			return r.offerSnapshot(from)
		}
	}
	return nil
}

func (r *Replica) stagePairs() error {
	in := &r.incoming
	if in.manifest == nil {
		data, size := protowire.ConsumeBytes(in.partial)
		if size < 0 {
			return nil
		}
		in.manifest, in.partial = &manifest{}, in.partial[size:]
		if json.Unmarshal(data, in.manifest) != nil || in.manifest.Roster.check() != nil {
			return errMalformed
		}
	}
	for staged := []byte(storage.StagePrefix); ; {
		key, keySize := protowire.ConsumeBytes(in.partial)
		value, valueSize := protowire.ConsumeBytes(in.partial[max(keySize, 0):])
		if keySize < 0 || valueSize < 0 {
			return nil
		}
		staged = append(staged[:len(storage.StagePrefix)], key...)
		r.store.Set(staged, value)
		in.partial = in.partial[keySize+valueSize:]
	}
}

func (r *Replica) offerSnapshot(from uint64) error {
	in := &r.incoming
	if in.manifest == nil || len(in.partial) > 0 {
		return errMalformed
	}
	at := in.manifest.At
	if at.Index > maxCount || at.Term == 0 || at.Term > in.term {
		return errMalformed
	}
	in.complete = true
	r.step(&raftpb.Message{Type: raftpb.MsgSnap.Enum(), From: new(from), To: new(r.id), Term: new(in.term),
		Snapshot: snapshotOf(at, in.manifest.Roster.confState(r.idOf))})
	return nil
}

func (r *Replica) expireIncoming() {
	if in := &r.incoming; !in.complete && r.now-in.heardAt > 2*streamTimeouts*r.config.ElectionTimeout {
		r.dropStage()
	}
}

// dropStaleStage drops a snapshot that Raft did not want.
func (r *Replica) dropStaleStage() {
	if r.incoming.complete {
		r.dropStage()
	}
}

func (r *Replica) dropStage() {
	in := &r.incoming
	if in.staging {
		r.store.DeleteRange(span(storage.StagePrefix))
	}
	*in = incoming{term: in.term, number: in.number, received: in.received}
}

// install replaces the state with the staged one, in one commit.
func (r *Replica) install() {
	staged := r.incoming.manifest
	r.log.reset(staged.At, staged.Roster)
	// Raft may already know of a later commit, but the entries up to it are not stored yet.
	latest := r.log.hardState
	r.log.setHardState(&raftpb.HardState{Term: latest.Term, Vote: latest.Vote, Commit: new(staged.At.Index)})
	r.store.Swap()
	r.store.DeleteRange(span(storage.StagePrefix))
	must(r.store.Commit(true))
	r.log.setHardState(latest)
	r.incoming.staging = false
	r.learnNames()
	r.config.Logger.Info("installed a snapshot", "group", r.config.Group, "index", staged.At.Index)
	r.config.Machine.Restored()
	r.config.Machine.MembersChanged()
}
