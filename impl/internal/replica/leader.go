package replica

import (
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
	"google.golang.org/protobuf/encoding/protowire"
)

// packBytes is the size up to which proposals share an entry.
const packBytes = 256 << 10

// pipeline is how many entries, and how many rounds of reads, may be waiting for a quorum before
// later calls are left to gather. Each costs every member a turn, however little it holds.
const pipeline = 2

// office is what a member keeps for one term as Raft's leader.
type office struct {
	leading    bool // between Lead and Follow
	leaseUntil time.Duration
	beatAt     time.Duration
	heardAt    map[uint64]time.Duration

	packs       [][]byte // proposals that Raft has not seen yet
	uncommitted int      // bytes

	renew        bool     // a round is due even without reads
	reads        []uint64 // waiting for the next round
	rounds       []round  // waiting for a quorum
	lastRound    uint64
	waitingReads int
	lastProbe    uint64 // the highest of Raft's own numbers for rounds that has been sent

	proposed   *roster              // a change of members that is not yet applied
	change     *raftpb.ConfChangeV2 // its entry, until Raft has seen it
	changedAt  time.Duration        // when the latest was applied
	outgoing   []string             // members whose removal is applied here, and is not yet settled
	settledAt  uint64               // the entry that settles it, once that is proposed
	caughtUp   uint64               // a learner that holds this entry may vote
	lastBeat   uint64               // the applied index at the last heartbeat
	successor  uint64               // once set, this member never leads again in this term
	resignedAt time.Duration

	streams    []*stream
	lastStream uint64
}

func (o *office) deadline() time.Duration {
	if o.leading {
		return min(o.beatAt, o.leaseUntil)
	}
	return o.beatAt
}

func (o *office) close() {
	for _, s := range o.streams {
		s.close()
	}
	*o = office{}
}

// Propose asks for a copy of data to be applied on every member. Proposals made between one Lead and
// Follow are applied in order, and none without all those before it. An error means that this one
// never will be.
func (r *Replica) Propose(data []byte) error {
	o, size := &r.office, protowire.SizeBytes(len(data))
	switch {
	case len(data) > MaxProposal:
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(data), MaxProposal)
	case !o.leading:
		return ErrNotLeader
	case o.uncommitted+size > MaxUncommitted:
		return fmt.Errorf("%w: %d MiB of writes are waiting for a quorum", ErrBusy, o.uncommitted>>20)
	}
	if len(o.packs) == 0 || len(o.packs[len(o.packs)-1])+size > packBytes {
		o.packs = append(o.packs, nil)
	}
	pack := &o.packs[len(o.packs)-1]
	*pack = protowire.AppendBytes(*pack, data)
	o.uncommitted += size
	return nil
}

// Resign calls Follow and hands leadership to the voter that is furthest along. It reports false,
// and does nothing, if this member is not the leader or has no live voter to hand it to.
func (r *Replica) Resign() bool {
	if r.failure != nil || r.role != raft.StateLeader {
		return false
	}
	defer r.catch(nil)
	if r.office.successor != raft.None {
		return true
	}
	successor := r.bestSuccessor()
	if successor == raft.None {
		return false
	}
	r.submitProposals()
	r.office.successor, r.office.resignedAt = successor, r.now
	r.follow()
	r.raft.TransferLeader(successor)
	return true
}

func (r *Replica) bestSuccessor() (best uint64) {
	var furthest uint64
	r.raft.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		if !progress.IsLearner && r.heardWithin(id, r.config.ElectionTimeout/2) && progress.Match > furthest {
			best, furthest = id, progress.Match
		}
	})
	return best
}

func (r *Replica) heardWithin(id uint64, period time.Duration) bool {
	at, heard := r.office.heardAt[id]
	return heard && r.now-at < period
}

func (r *Replica) advanceOffice() {
	o := &r.office
	if r.now >= o.leaseUntil {
		r.follow()
	}
	if r.now < o.beatAt {
		return
	}
	o.beatAt, o.renew = r.now+r.heartbeat(), true
	o.caughtUp, o.lastBeat = o.lastBeat, r.log.applied.Index
	if o.successor != raft.None && r.now-o.resignedAt >= r.config.ElectionTimeout {
		// The successor may yet get its call, and be elected despite any lease. Only a new term voids it.
		r.step(&raftpb.Message{Type: raftpb.MsgAppResp.Enum(), From: new(r.id), Term: new(r.term + 1)})
		return
	}
	r.raft.Tick()
	r.observe()
}

// serve gives Raft the leader's waiting work.
func (r *Replica) serve() {
	o := &r.office
	if r.role != raft.StateLeader || r.log.applied.Term != r.term || o.successor != raft.None {
		return
	}
	if !o.leading && r.now < o.leaseUntil && r.log.applied.Index == r.log.last() {
		o.leading, o.uncommitted = true, 0
		r.config.Machine.Lead()
	}
	if r.proposalsDue() {
		r.submitProposals()
	}
	r.settleRemovals()
	if o.renew || len(o.reads) > 0 && len(o.rounds) < pipeline || o.lastRound == 0 {
		o.lastRound++
		o.rounds = append(o.rounds, round{o.lastRound, r.now, o.reads})
		o.renew, o.reads = false, nil
		r.raft.ReadIndex(appendNumbers(nil, r.term, o.lastRound))
	}
	if o.leading && o.proposed == nil {
		r.continueReplacements()
	}
	if o.change != nil { // Raft would void it in the middle of a Ready, where a callback may have asked for it
		must(r.raft.ProposeConfChange(o.change))
		o.change = nil
	}
}

// proposalsDue holds them back behind a change of members. One that is leaving could otherwise get a
// longer log than any that stays, and refuse them the vote that they still need.
func (r *Replica) proposalsDue() bool {
	o := &r.office
	if o.proposed != nil && o.change == nil {
		return false
	}
	return r.log.last()-r.log.applied.Index < pipeline || len(o.packs) > 1 || len(o.packs) == 1 && len(o.packs[0]) >= packBytes/2
}

func (r *Replica) submitProposals() {
	for _, pack := range r.office.packs {
		must(r.raft.Propose(pack))
	}
	r.office.packs = nil
}

func (r *Replica) follow() {
	o := &r.office
	if !o.leading {
		return
	}
	o.leading, o.packs, o.reads, o.waitingReads = false, nil, nil, 0
	o.proposed, o.change = nil, nil
	for i := range o.rounds {
		o.rounds[i].reads = nil
	}
	r.config.Machine.Follow()
}

func (r *Replica) leaveOffice() {
	r.follow()
	r.office.close()
	r.election = election{patience: r.config.ElectionTimeout}
	r.postponeCampaign()
}
