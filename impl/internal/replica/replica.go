// Package replica makes a state machine one member of a Raft group.
//
// A Replica has no goroutine, clock, randomness or I/O of its own, so the same inputs always give
// the same run. The caller's duties, in order and from one goroutine:
//
//  1. Call [New], and load the state machine from the store.
//  2. Call Advance with the time of a monotonic clock that runs on through pauses.
//  3. Give it any inputs: Receive, PeerDown, Propose, Read and changes of membership.
//  4. Call Flush. If that fails, stop the process.
//  5. Sleep until Deadline or the next input, and go back to 2.
//  6. To stop gracefully, call Resign and go on until Leader names another member, or for one
//     election time-out. Call Close before closing the store.
//
// A member that leads holds a lease, so that no two act as leader at once while clock rates differ
// by less than a fifth and PeerDown tells the truth. Only that rests on time: writes wait for a
// quorum's disks, and reads for a quorum's answers.
//
// A name stands for one data folder for ever. A group starts once all its founders have met and
// noted each other's folders, and a member that returns with another is stopped with [ErrLostData].
package replica

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"go.etcd.io/raft/v3"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

// Limits and defaults.
const (
	// MaxProposal is the size of the largest proposal.
	MaxProposal = 8 << 20
	// MaxMessage bounds the size of what is given to Send.
	MaxMessage = MaxProposal + 64<<10
	// MaxUncommitted is how many bytes of proposals may wait for a quorum.
	MaxUncommitted = 64 << 20
	// MaxReads is how many reads may wait for a quorum.
	MaxReads = 1 << 16
	// MaxMembers is the size of the largest group, learners included.
	MaxMembers = 16
	// DefaultElectionTimeout is the default of [Config.ElectionTimeout].
	DefaultElectionTimeout = time.Second

	heartbeatsPerTimeout = 10
	appendBytes          = 1 << 20  // entries in one message, unless a single one is larger
	inflightBytes        = 16 << 20 // entries on their way to one follower
	inflightAppends      = 256
)

var (
	// ErrNotLeader refuses a call outside the time from Lead to Follow.
	ErrNotLeader = errors.New("this member is not the leader")
	// ErrBusy refuses a call that may succeed once earlier ones have finished.
	ErrBusy = errors.New("the group is busy")
	// ErrTooLarge refuses a proposal over MaxProposal.
	ErrTooLarge = errors.New("the proposal is too large")
	// ErrLostData stops a member that has forgotten what it promised to its group.
	ErrLostData = errors.New("this member's data folder is not the one that its group knows: " +
		"it was emptied, swapped or restored from a copy; replace the member with one of a new name")
)

// StateMachine is what a group replicates. Its methods may call the Replica's, except Advance,
// Receive, PeerDown, Flush and Close. None is called from New.
type StateMachine interface {
	// Apply carries out a committed proposal. Index counts proposals from 1, alike on every member.
	// Its writes to the store commit atomically with index, so it must not call Commit. After a
	// crash, proposals whose writes were lost are applied again. It may keep data but not change it.
	Apply(index uint64, data []byte)
	// Lead says that this member alone leads. Whatever anyone proposed before has been applied, or
	// never will be.
	Lead()
	// Follow ends Lead. Waiting reads are dropped. Waiting proposals may or may not be applied.
	Follow()
	// ReadReady says that the state holds all that was applied anywhere before Read(token).
	ReadReady(token uint64)
	// Restored says that a snapshot has replaced everything under storage.StatePrefix.
	Restored()
	// MembersChanged says that Members has a new answer.
	MembersChanged()
}

// Config is what a Replica takes from outside.
type Config struct {
	// Group and Name identify this member. Messages from other groups are refused.
	Group, Name string
	// Founders are the first members of a new group, this one included, and the same on each. They
	// count only if the store is new. Without them, a new member waits to be added.
	Founders []string

	// Store is where the state machine writes too.
	Store   *storage.Buffer
	Machine StateMachine
	// Send must not block or call the Replica. It may keep the message but not change it, and may
	// lose, repeat or reorder it.
	Send func(to string, message []byte)
	// Rand must differ from one start to the next: it also tells data folders apart.
	Rand *rand.Rand
	// Logger defaults to discarding.
	Logger *slog.Logger

	// ElectionTimeout must be the same on all members. Heartbeats are ten times as frequent.
	ElectionTimeout time.Duration
	// LogEntries and LogBytes are the sizes at which the log is cut to half: by default 20,000
	// entries and 64 MiB. For a follower that is catching up, it grows up to 16 times as large.
	LogEntries, LogBytes int
	// ChunkBytes is the size of a piece of a snapshot: by default 256 KiB, and at most MaxProposal.
	ChunkBytes int
}

// Status is a member's view of its group.
type Status struct {
	Term    uint64
	Leader  string
	Leading bool
	// Commit and Applied are places in the Raft log, where one entry holds many proposals.
	Commit, Applied uint64
	// Proposals is the index of the last Apply.
	Proposals            uint64
	LogEntries, LogBytes int
	// Awaited are the founders that a new group is waiting for.
	Awaited []string
}

// Replica is one member of a group.
type Replica struct {
	config  Config
	id      uint64
	store   *storage.Buffer
	raft    *raft.RawNode
	log     *raftLog
	now     time.Duration
	failure error

	// Raft's state as of its last step.
	term, lead uint64
	role       raft.StateType

	identity identity
	greetAt  time.Duration
	agreed   map[string]bool   // the founders that have shown the same complete roster
	names    map[uint64]string // members by Raft ID, and others who are owed an answer
	folders  map[string]uint64 // learners' folders, as first seen

	commitAt time.Duration // when the state is next committed, at the latest
	spent    uint64        // every member holds the entries up to here

	election election
	office   office
	incoming incoming
	notices  []notice
	outbox   []letter // sent at the end of Flush
}

// New starts a member from what its store holds.
func New(config Config, now time.Duration) (_ *Replica, err error) {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.ElectionTimeout = cmp.Or(config.ElectionTimeout, DefaultElectionTimeout)
	config.LogEntries = cmp.Or(config.LogEntries, 20_000)
	config.LogBytes = cmp.Or(config.LogBytes, 64<<20)
	config.ChunkBytes = min(cmp.Or(config.ChunkBytes, 256<<10), MaxProposal)
	if config.ElectionTimeout < 10*time.Millisecond {
		return nil, fmt.Errorf("the election time-out is %s, and must be at least 10ms", config.ElectionTimeout)
	}
	r := &Replica{config: config, store: config.Store, now: now,
		agreed: map[string]bool{}, names: map[uint64]string{}, folders: map[string]uint64{}}
	r.id = r.idOf(config.Name)
	defer r.catch(&err)
	isNew := r.loadIdentity()
	r.store.DeleteRange(span(storage.StagePrefix))
	r.start(isNew)
	must(r.store.Commit(true))
	return r, nil
}

// start builds Raft from the store. A member that has run before may have promised loyalty.
func (r *Replica) start(isNew bool) {
	r.log = loadLog(r.store, r.idOf)
	node, err := raft.NewRawNode(&raft.Config{
		ID:               r.id,
		ElectionTick:     heartbeatsPerTimeout,
		HeartbeatTick:    1,
		Storage:          r.log,
		Applied:          r.log.applied.Index,
		MaxSizePerMsg:    appendBytes,
		MaxInflightMsgs:  inflightAppends,
		MaxInflightBytes: inflightBytes,
		// Each Ready holds all that is committed, so none of its messages tells of more.
		MaxCommittedSizePerReady:  math.MaxUint64,
		CheckQuorum:               true,
		PreVote:                   true,
		ReadOnlyOption:            raft.ReadOnlySafe,
		DisableProposalForwarding: true,
		StepDownOnRemoval:         true,
		Logger:                    raftLogger{r.config.Logger},
	})
	must(err)
	r.raft = node
	r.learnNames()
	r.observe()
	r.startElectionTimer(isNew)
}

// Advance sets the time and acts on the timers that are due. It may call Follow.
func (r *Replica) Advance(now time.Duration) {
	if r.failure != nil {
		return
	}
	defer r.catch(nil)
	r.now = max(r.now, now)
	switch {
	case r.identity.founding():
		r.greet()
	case r.role == raft.StateLeader:
		r.advanceOffice()
	default:
		r.advanceElection()
	}
	r.expireIncoming()
}

// Deadline returns the time by which Advance and Flush are due again. It holds after a Flush.
func (r *Replica) Deadline() time.Duration {
	switch {
	case r.identity.founding():
		return r.greetAt
	case r.role == raft.StateLeader:
		deadline := r.office.deadline()
		for _, n := range r.notices {
			deadline = min(deadline, n.dueAt)
		}
		return deadline
	case r.election.heard:
		return r.now + r.heartbeat()*3/2
	}
	return r.election.campaignAt
}

// Leader returns this member's best guess at the leader, or "".
func (r *Replica) Leader() string {
	if r.office.successor != raft.None {
		return ""
	}
	return r.names[r.lead]
}

// Status reports on this member.
func (r *Replica) Status() Status {
	return Status{
		Term: r.term, Leader: r.Leader(), Leading: r.office.leading,
		Commit: r.log.hardState.GetCommit(), Applied: r.log.applied.Index, Proposals: r.log.applied.Proposals,
		LogEntries: len(r.log.slots), LogBytes: r.log.bytes,
		Awaited: r.awaited(),
	}
}

// Close releases the store's views. It calls no method of the state machine.
func (r *Replica) Close() {
	r.stop(errors.New("the replica is closed"))
}

func (r *Replica) stop(err error) {
	r.failure = cmp.Or(r.failure, err)
	r.office.close()
}

func (r *Replica) heartbeat() time.Duration { return r.config.ElectionTimeout / heartbeatsPerTimeout }

// observe notes what a step did to Raft's state.
func (r *Replica) observe() {
	status := r.raft.BasicStatus()
	wasLeader, oldTerm := r.role == raft.StateLeader, r.term
	if status.Lead != r.lead && status.Lead != raft.None {
		r.config.Logger.Info("new leader", "group", r.config.Group, "leader", r.names[status.Lead], "term", status.GetTerm())
	}
	r.term, r.lead, r.role = status.GetTerm(), status.Lead, status.RaftState
	isLeader := r.role == raft.StateLeader
	if wasLeader && (!isLeader || r.term != oldTerm) {
		r.leaveOffice()
	}
	if isLeader && (!wasLeader || r.term != oldTerm) {
		r.office = office{beatAt: r.now + r.heartbeat(), heardAt: map[uint64]time.Duration{}}
	}
}
