package replica

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"
)

// election is the timer of a member that does not lead. Raft's own is never ticked, because it
// draws on a random source that cannot be seeded.
type election struct {
	// A member helps no rival for an election time-out after hearing from a leader, whose lease rests
	// on that. The time-out starts at the next Advance, as the last may be older than the message.
	heard      bool
	leader     string
	loyalUntil time.Duration

	campaignAt time.Duration
	patience   time.Duration // the wait after a campaign; it doubles up to the election time-out
}

func (r *Replica) startElectionTimer(isNew bool) {
	if isNew || slices.Equal(r.log.roster.voters(), []string{r.config.Name}) {
		r.hurry("")
	} else {
		r.pledge()
	}
}

func (r *Replica) loyal() bool { return r.election.heard || r.now < r.election.loyalUntil }

func (r *Replica) pledge() {
	e, timeout := &r.election, r.config.ElectionTimeout
	e.heard, e.loyalUntil, e.patience = false, r.now+timeout, timeout/4
	e.campaignAt = e.loyalUntil + r.jitter(timeout/2)
}

// hurry ends any loyalty and has the voters campaign soon, one after another.
func (r *Replica) hurry(without string) {
	voters := slices.DeleteFunc(r.log.roster.voters(), func(name string) bool { return name == without })
	turn := time.Duration(max(slices.Index(voters, r.config.Name), 0))
	gap := min(r.config.ElectionTimeout/20, 20*time.Millisecond)
	r.election = election{campaignAt: r.now + turn*gap, patience: 2 * gap}
}

func (r *Replica) postponeCampaign() {
	e := &r.election
	e.campaignAt = max(e.campaignAt, r.now+e.patience+r.jitter(e.patience/2))
	e.patience = min(2*e.patience, r.config.ElectionTimeout)
}

func (r *Replica) jitter(limit time.Duration) time.Duration {
	return time.Duration(r.config.Rand.Int64N(int64(limit)))
}

func (r *Replica) advanceElection() {
	if r.election.heard {
		r.pledge()
	}
	if r.loyal() {
		return
	}
	if r.lead != raft.None {
		must(r.raft.ForgetLeader())
	}
	if r.now >= r.election.campaignAt {
		r.postponeCampaign()
		must(r.raft.Campaign()) // does nothing unless this member is a voter
	}
	r.observe()
}

// PeerDown says that a member's process is dead, as a refused connection shows. If it was the leader,
// its lease is not waited out. Call it at each refusal, and never for a mere time-out.
func (r *Replica) PeerDown(name string) {
	if r.failure != nil || name == "" || name == r.config.Name {
		return
	}
	defer r.catch(nil)
	if r.role == raft.StateLeader {
		delete(r.office.heardAt, r.idOf(name))
		r.raft.ReportUnreachable(r.idOf(name))
	} else if name == r.election.leader {
		r.hurry(name)
		r.advanceElection()
	}
}

// Silent returns the leader that this member has lately ceased to hear from, for as long as an
// election should take, and otherwise "".
func (r *Replica) Silent() string {
	e, timeout := &r.election, r.config.ElectionTimeout
	silence := r.now - (e.loyalUntil - timeout)
	if e.heard || silence < 3*r.heartbeat() || silence > 2*timeout {
		return ""
	}
	return e.leader
}
