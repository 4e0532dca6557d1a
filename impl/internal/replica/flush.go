package replica

import (
	"fmt"
	"math"
	"slices"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// catchUpFactor is how far past its limits the log may grow for a follower that is catching up.
	catchUpFactor = 16
	// catchUpTimeouts is how long such a follower may be silent, as it is while it installs a snapshot.
	catchUpTimeouts = 60
	// spentBytes is the size at which the entries that every member holds are cut.
	spentBytes = 1 << 20
	// bufferBytes is the size at which changes to the state are committed.
	bufferBytes = 512 << 10
)

// Flush stores, applies and sends until nothing is left to do. Before long it commits the caller's own
// writes to the store too, but need not sync them. Once it has failed, the Replica does nothing more.
func (r *Replica) Flush() (err error) {
	if r.failure != nil {
		return r.failure
	}
	defer r.catch(&err)
	for r.serve(); r.raft.HasReady(); r.serve() {
		r.handle(r.raft.Ready())
	}
	r.dropStaleStage()
	r.dropSpent()
	r.compact()
	r.commit(false, false)
	r.sendNotices(!r.office.leading)
	r.pumpStreams()
	r.sendOutbox()
	r.forgetStrangers()
	return r.failure
}

// handle is one round of Flush. The order of its steps is what makes the group safe.
func (r *Replica) handle(ready raft.Ready) {
	if !raft.IsEmptyHardState(ready.HardState) {
		r.log.setHardState(ready.HardState)
	}
	if !raft.IsEmptySnap(ready.Snapshot) {
		r.install()
	}
	r.log.append(ready.Entries)
	newMembers := r.apply(ready.CommittedEntries)
	r.confirm(ready.ReadStates)

	must(r.store.Err())
	r.sendRaft(ready.Messages, promisesNothing)
	// A member that forgot a change of members could wait for the vote of one that has left.
	r.commit(ready.MustSync || newMembers, newMembers)
	r.sendRaft(ready.Messages, func(m *raftpb.Message) bool { return !promisesNothing(m) })
	r.sendNotices(newMembers) // the others may need to know of them to elect a leader

	r.raft.Advance(ready) // only now does a leader count its own copy
	r.observe()
}

// commit syncs the log if asked to. The state follows only now and then, since the log can repeat it.
func (r *Replica) commit(sync, withState bool) {
	if withState || r.store.Spilled() || r.store.Size() > bufferBytes || r.now >= r.commitAt {
		r.commitAt = r.now + r.heartbeat()
		must(r.store.Commit(sync))
	} else if sync {
		must(r.store.Store.Commit(true))
	}
}

func (r *Replica) apply(entries []*raftpb.Entry) (newMembers bool) {
	for _, entry := range entries {
		r.log.applied.Index, r.log.applied.Term = entry.GetIndex(), entry.GetTerm()
		if entry.GetType() == raftpb.EntryNormal {
			r.applyProposals(entry.GetData())
		} else {
			r.applyRoster(entry.GetData())
			newMembers = true
		}
	}
	if len(entries) > 0 {
		savePosition(r.store, appliedKey, r.log.applied)
	}
	return newMembers
}

func (r *Replica) applyProposals(pack []byte) {
	r.office.uncommitted -= len(pack)
	for len(pack) > 0 {
		must(r.store.Err())
		data, size := protowire.ConsumeBytes(pack)
		if size < 0 {
			must(fmt.Errorf("entry %d of the log is damaged", r.log.applied.Index))
		}
		r.log.applied.Proposals++
		r.config.Machine.Apply(r.log.applied.Proposals, slices.Clip(data))
		pack = pack[size:]
	}
}

// dropSpent cuts the entries that every member holds. Most are then gone before the store writes them
// a second time. The leader finds out which they are, and tells the others.
func (r *Replica) dropSpent() {
	if r.role == raft.StateLeader && r.log.bytes > spentBytes {
		held := r.log.applied.Index
		r.raft.WithProgress(func(_ uint64, _ raft.ProgressType, progress tracker.Progress) { held = min(held, progress.Match) })
		if held > r.log.compacted.Index && r.log.worthCutting(held, math.MaxInt, spentBytes) {
			r.spent = held
			for _, m := range r.log.roster.Members {
				if m.Name != r.config.Name {
					r.post(m.Name, r.envelope(kindSpent, held))
				}
			}
		}
	}
	r.log.compact(min(r.spent, r.log.applied.Index))
}

// compact cuts a log that has passed a limit, once that frees at least a quarter of the limit.
func (r *Replica) compact() {
	entries, bytes := r.config.LogEntries, r.config.LogBytes
	r.log.trimCache(bytes / cacheShare)
	if !r.log.exceeds(entries, bytes) {
		return
	}
	cut := r.log.applied.Index
	if !r.log.exceeds(entries*catchUpFactor, bytes*catchUpFactor) {
		cut = min(cut, r.slowestFollower())
	}
	if r.log.worthCutting(cut, entries/4, bytes/4) {
		r.log.compact(min(cut, r.log.cutFor(entries/2, bytes/2)))
	}
}

// slowestFollower returns the last entry that no live follower of this member needs.
func (r *Replica) slowestFollower() uint64 {
	slowest := r.log.last()
	r.raft.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		holds := progress.Next - 1 // or will, once its snapshot has arrived
		if progress.State == tracker.StateReplicate {
			holds = progress.Match
		}
		if r.heardWithin(id, catchUpTimeouts*r.config.ElectionTimeout) && holds >= r.log.compacted.Index {
			slowest = min(slowest, holds)
		}
	})
	return slowest
}
