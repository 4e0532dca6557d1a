package replica

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
)

// Member is one member of a group.
type Member struct {
	Name string
	// Voter is false for a learner, which becomes a voter once it has caught up.
	Voter bool
	// Replaces names the member that will be removed once this one votes.
	Replaces string
}

// idOf derives a Raft ID. It avoids zero and the highest numbers, which Raft reserves.
func (r *Replica) idOf(name string) uint64 {
	sum := sha256.Sum256([]byte(r.config.Group + "\x00" + name))
	return binary.BigEndian.Uint64(sum[:])>>1 | 1
}

func (r *Replica) learnNames() {
	for _, s := range r.log.roster.Members {
		r.names[r.idOf(s.Name)] = s.Name
	}
}

// forgetStrangers bounds the names that are kept, once all answers have been sent.
func (r *Replica) forgetStrangers() {
	if len(r.names) > 2*MaxMembers {
		maps.DeleteFunc(r.names, func(id uint64, name string) bool { return id != r.lead && r.log.roster.find(name) == nil })
	}
}

// Members returns the members as of the last entry applied: none, until this one is in a group.
func (r *Replica) Members() []Member {
	var members []Member
	for _, s := range r.log.roster.Members {
		members = append(members, Member{s.Name, s.Voter, s.Replaces})
	}
	return members
}

// Replace adds a learner that takes the place of old once it has caught up. It removes any learner
// that was to do so before.
//
// Like a proposal, the request may be lost, so repeat it until Members shows the learner. From then
// on, whoever leads sees it through. While another change is under way, the error is ErrBusy.
func (r *Replica) Replace(old, fresh string) error {
	return r.change(func(m roster) (roster, error) {
		if s := m.find(fresh); s != nil && (s.Replaces == old || m.retired(old)) {
			return m, nil
		}
		if s := m.find(old); s == nil {
			return m, fmt.Errorf("%q is not a member", old)
		} else if !s.Voter {
			m, old = m.without(old), s.Replaces
		}
		for _, s := range m.Members {
			switch {
			case old == "":
			case s.Voter && (s.Replaces == old || s.Name == old && s.Replaces != ""):
				return m, fmt.Errorf("%w: %q is taking the place of %q", ErrBusy, s.Name, s.Replaces)
			case s.Replaces == old:
				m = m.without(s.Name)
			}
		}
		m.Members = append(m.Members, seat{Name: fresh, Replaces: old})
		return m, nil
	})
}

// Add is like Replace, but removes nobody.
func (r *Replica) Add(name string) error {
	return r.change(func(m roster) (roster, error) {
		if m.find(name) == nil {
			m.Members = append(m.Members, seat{Name: name})
		}
		return m, nil
	})
}

// Remove is like Replace, but adds nobody. A leader that is asked to remove itself resigns instead,
// and returns ErrNotLeader.
func (r *Replica) Remove(name string) error {
	if name == r.config.Name && r.office.leading && r.Resign() {
		return ErrNotLeader
	}
	return r.change(func(m roster) (roster, error) {
		switch s := m.find(name); {
		case m.retired(name):
			return m, nil
		case s == nil:
			return m, fmt.Errorf("%q is not a member", name)
		case s.Voter && (name == r.config.Name || !r.liveQuorum(m.without(name))):
			return m, fmt.Errorf("without %q, the group would have no quorum of live voters", name)
		}
		return m.without(name), nil
	})
}

func (r *Replica) liveQuorum(m roster) bool {
	live := slices.DeleteFunc(m.voters(), func(name string) bool {
		return name != r.config.Name && !r.heardWithin(r.idOf(name), r.config.ElectionTimeout)
	})
	return len(live) > len(m.voters())/2
}

// change proposes an edited roster, which differs by at most one voter.
func (r *Replica) change(edit func(roster) (roster, error)) error {
	if !r.office.leading {
		return ErrNotLeader
	}
	latest := r.log.roster
	if r.office.proposed != nil {
		latest = *r.office.proposed
	}
	next, err := edit(latest.clone())
	if err != nil || slices.Equal(next.Members, latest.Members) {
		return err
	}
	if err := next.check(); err != nil {
		return err
	}
	if r.office.proposed != nil {
		return fmt.Errorf("%w: another change of members is under way", ErrBusy)
	}
	r.proposeRoster(next)
	return nil
}

func (r *Replica) proposeRoster(next roster) {
	r.office.proposed = &next
	// Raft wants some change here, and ignores one without an ID. The real ones follow from the roster.
	r.office.change = &raftpb.ConfChangeV2{Changes: []*raftpb.ConfChangeSingle{{}}, Context: toJSON(next)}
}

// continueReplacements takes the next step, if one is due: a promotion, a removal or a resignation.
func (r *Replica) continueReplacements() {
	current := r.log.roster
	for i, s := range current.Members {
		switch {
		case !s.Voter && r.hasCaughtUp(s.Name):
			next := current.clone()
			next.Members[i].Voter, next.Members[i].Folder = true, r.folders[s.Name]
			r.proposeRoster(next)
			return
		case !s.Voter || s.Replaces == "":
		case s.Replaces == r.config.Name:
			if r.now-r.office.changedAt >= r.heartbeat() { // Raft lets no successor campaign before it has applied the change
				r.Resign()
			}
			return
		case r.liveQuorum(current.without(s.Replaces)):
			r.proposeRoster(current.without(s.Replaces))
			return
		}
	}
}

func (r *Replica) hasCaughtUp(learner string) bool {
	id := r.idOf(learner)
	progress := r.progressOf(id)
	return progress.State == tracker.StateReplicate && progress.Match >= r.office.caughtUp &&
		r.office.caughtUp > 0 && r.folders[learner] != 0 && r.heardWithin(id, 2*r.heartbeat())
}

func (r *Replica) progressOf(member uint64) (found tracker.Progress) {
	r.raft.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		if id == member {
			found = progress
		}
	})
	return found
}

func (r *Replica) applyRoster(data []byte) {
	next, err := decodeChange(data)
	must(err)
	previous := r.log.roster
	r.log.setRoster(next)
	r.learnNames()
	r.office.proposed, r.office.changedAt = nil, r.now
	// Voters come first, so that Raft is never left with none.
	for _, name := range next.voters() {
		if s := previous.find(name); s == nil || !s.Voter {
			r.reconfigure(raftpb.ConfChangeAddNode, name)
		}
	}
	for _, s := range next.Members {
		if !s.Voter && previous.find(s.Name) == nil {
			r.reconfigure(raftpb.ConfChangeAddLearnerNode, s.Name)
		}
	}
	for _, s := range previous.Members {
		if next.find(s.Name) == nil {
			r.reconfigure(raftpb.ConfChangeRemoveNode, s.Name)
			delete(r.folders, s.Name)
			r.office.outgoing, r.office.settledAt = append(r.office.outgoing, s.Name), 0
		}
	}
	r.observe()
	r.config.Logger.Info("new members", "group", r.config.Group, "members", r.Members())
	r.config.Machine.MembersChanged()
}

// Outgoing returns the members that a leader has removed, and that must go on running for now.
func (r *Replica) Outgoing() []string { return r.office.outgoing }

// settleRemovals commits one more entry after a removal. Until then, the others may not know that the
// removal is committed, and if this leader is lost they need the removed member's vote.
func (r *Replica) settleRemovals() {
	switch o := &r.office; {
	case len(o.outgoing) == 0:
	case o.settledAt == 0:
		o.settledAt = r.log.last() + 1
		must(r.raft.Propose(nil))
	case r.log.applied.Index >= o.settledAt:
		o.outgoing = nil
		r.config.Machine.MembersChanged()
	}
}

func (r *Replica) reconfigure(kind raftpb.ConfChangeType, name string) {
	r.raft.ApplyConfChange(&raftpb.ConfChange{Type: kind.Enum(), NodeId: new(r.idOf(name))})
}
