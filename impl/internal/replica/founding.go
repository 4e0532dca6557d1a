package replica

import (
	"encoding/json"
	"fmt"
	"slices"

	"go.etcd.io/raft/v3/raftpb"
)

// identity ties a name to a data folder.
//
// A founder with an empty folder cannot tell a new group from one whose promises it has forgotten.
// So it takes no part until every founder has shown it the same list of folders, or one has that
// is already past that point.
type identity struct {
	Group  string `json:"group"`
	Name   string `json:"name"`
	Folder uint64 `json:"folder"` // drawn when the store is new
	// Founders is empty on a member that joined later. A folder in it is zero until known, and then
	// never changes.
	Founders roster `json:"founders"`
	Founded  bool   `json:"founded"`
}

func (i identity) founding() bool { return len(i.Founders.Members) > 0 && !i.Founded }

// genesis is where the log of a new group starts. It is past zero so that whoever joins later needs
// a snapshot, which tells it the members.
var genesis = position{Index: 1, Term: 1}

func (r *Replica) loadIdentity() (isNew bool) {
	group, name := r.config.Group, r.config.Name
	if stored, found := loadJSON[identity](r.store, identityKey); found {
		if stored.Group != group || stored.Name != name {
			must(fmt.Errorf("the store belongs to member %s of %s", stored.Name, stored.Group))
		}
		r.identity = stored
		return false
	}
	must(checkName(name))
	r.identity = identity{Group: group, Name: name, Folder: r.config.Rand.Uint64() | 1}
	if len(r.config.Founders) > 0 {
		founders := &r.identity.Founders
		for _, founder := range slices.Sorted(slices.Values(r.config.Founders)) {
			founders.Members = append(founders.Members, seat{Name: founder, Voter: true})
		}
		must(founders.check())
		if founders.find(name) == nil {
			must(fmt.Errorf("it is not among the founders %q", r.config.Founders))
		}
		founders.find(name).Folder = r.identity.Folder
	}
	r.store.Set([]byte(identityKey), toJSON(r.identity))
	if len(r.config.Founders) == 1 {
		r.found()
	}
	return true
}

// found writes the first state of the group.
func (r *Replica) found() {
	r.identity.Founded = true
	r.store.Set([]byte(identityKey), toJSON(r.identity))
	log := &raftLog{store: r.store}
	log.reset(genesis, r.identity.Founders)
	log.setHardState(&raftpb.HardState{Term: new(genesis.Term), Commit: new(genesis.Index)})
}

func (r *Replica) awaited() (names []string) {
	for _, founder := range r.identity.Founders.Members {
		if r.identity.founding() && founder.Name != r.config.Name && !r.agreed[founder.Name] {
			names = append(names, founder.Name)
		}
	}
	return names
}

// greet tells the other founders what this one knows, if that is due.
func (r *Replica) greet() {
	if r.now < r.greetAt {
		return
	}
	r.greetAt = r.now + r.heartbeat()
	for _, founder := range r.identity.Founders.Members {
		if founder.Name != r.config.Name {
			r.post(founder.Name, r.greeting())
		}
	}
}

func (r *Replica) greeting() []byte { return append(r.envelope(kindGreeting), toJSON(r.identity)...) }

func (r *Replica) receiveGreeting(from string, folder uint64, body []byte) error {
	var theirs identity
	if json.Unmarshal(body, &theirs) != nil || theirs.Founders.check() != nil {
		return errMalformed
	}
	ours := r.identity.Founders
	switch sender := theirs.Founders.find(from); {
	case sender == nil || sender.Folder != folder:
		return errMalformed
	case len(ours.Members) == 0:
		return nil
	case !slices.Equal(theirs.Founders.voters(), ours.voters()) || len(theirs.Founders.Members) != len(ours.Members):
		return fmt.Errorf("its founders are %q, not %q", theirs.Founders.voters(), ours.voters())
	case r.identity.founding():
		r.meet(from, theirs)
	case !theirs.Founded:
		r.post(from, r.greeting())
	}
	return nil
}

// meet notes what another founder knows, and founds the group if that is enough.
func (r *Replica) meet(from string, theirs identity) {
	ours, learned := r.identity.Founders.Members, false
	for i, founder := range theirs.Founders.Members {
		if founder.Name == r.config.Name && founder.Folder != 0 && founder.Folder != r.identity.Folder {
			must(fmt.Errorf("%w (says %s)", ErrLostData, from))
		}
		if ours[i].Folder == 0 && founder.Folder != 0 {
			ours[i].Folder, learned = founder.Folder, true
		}
	}
	complete := !slices.ContainsFunc(ours, func(s seat) bool { return s.Folder == 0 })
	r.agreed[from] = r.agreed[from] || complete && slices.Equal(ours, theirs.Founders.Members)
	founded := r.agreed[from] && (theirs.Founded || len(r.awaited()) == 0)
	if !learned && !founded {
		return
	}
	r.store.Set([]byte(identityKey), toJSON(r.identity))
	if founded {
		r.found()
		r.start(true)
		r.config.Machine.MembersChanged()
	}
	must(r.store.Commit(true))
	r.greetAt = r.now
	r.greet()
}

// recognize reports whether a folder is the one that a name stands for, as far as this member knows.
func (r *Replica) recognize(name string, folder uint64) bool {
	member := r.log.roster.find(name)
	if r.identity.founding() {
		member = r.identity.Founders.find(name)
	}
	switch {
	case member == nil:
		return true
	case member.Folder != 0:
		return member.Folder == folder
	case !member.Voter && r.folders[name] == 0:
		r.folders[name] = folder
	}
	return member.Voter || r.folders[name] == folder
}

func (r *Replica) receiveRefusal(from string, body []byte) error {
	var folder uint64
	if _, ok := cutNumbers(body, &folder); !ok {
		return errMalformed
	}
	if folder == r.identity.Folder {
		must(fmt.Errorf("%w (says %s)", ErrLostData, from))
	}
	return nil
}
