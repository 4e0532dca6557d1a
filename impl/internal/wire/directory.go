package wire

import (
	"cmp"
	"slices"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// Directory says who belongs to the cluster. The masters commit it, and pass it on to the nodes.
type Directory struct {
	Version  uint64
	Shards   int
	Members  []Listing // by name
	Draining []string  // groups
	Revoked  []string  // clients, in order
}

// Listing is a member's entry in the directory. It stays after a removal: a name is never used twice.
type Listing struct {
	api.Member
	Replaces string // the member whose place it takes
	Leaving  bool   // it is to be taken out of its group, with nobody in its place
	Removed  bool
}

// Find returns the listing of a name, or nil.
func (d *Directory) Find(name string) *Listing {
	if at, found := slices.BinarySearchFunc(d.Members, name, func(l Listing, name string) int { return cmp.Compare(l.Name, name) }); found {
		return &d.Members[at]
	}
	return nil
}

// Add lists more members.
func (d *Directory) Add(listings ...Listing) {
	d.Members = append(d.Members, listings...)
	slices.SortFunc(d.Members, func(a, b Listing) int { return cmp.Compare(a.Name, b.Name) })
}

// Groups returns the members of each group that have not been removed.
func (d *Directory) Groups() map[string][]Listing {
	groups := map[string][]Listing{}
	for _, l := range d.Members {
		if !l.Removed {
			groups[l.Group] = append(groups[l.Group], l)
		}
	}
	return groups
}

// Departing reports whether a member of a group is leaving it or being replaced.
func Departing(l Listing, group []Listing) bool {
	return l.Leaving || slices.ContainsFunc(group, func(other Listing) bool { return other.Replaces == l.Name && !other.Leaving })
}

// Amendment is a change to the directory that the masters' leader makes on its own.
type Amendment struct {
	Name    string
	Address string // the member has moved here
	Removed bool   // the member has left its group
}

// Report is what each member tells the masters, twice a second and when it changes.
type Report struct {
	Address, HTTP string
	PID           int
	Ready         bool
	HasSchema     bool
	Directory     uint64 // the version that the member has

	// The rest is set only by the leader of a group.
	Term             uint64
	Voters, Learners []string
	Moves            []Progress
}

// Progress is how far a source has come with one move.
type Progress struct {
	Shard takeover.ShardID
	Epoch uint64
	Phase takeover.Phase
	Sent  uint64
}

// Tidings are the answer of the masters' leader to a report.
type Tidings struct {
	Term      uint64
	Version   uint64     // of the directory
	Directory *Directory // unless the member has it
	Schema    bootstrap.Version
	Peers     []Peer // those that the node may pull the schema from
}

// Peer is a node's presence.
type Peer struct {
	Name  string
	Alive bool
}

// Registrant returns a node as registration knows it. A name stands for one store, so it has one incarnation.
func Registrant(name string) registration.NodeID {
	return registration.NodeID{Name: name, Incarnation: 1}
}
