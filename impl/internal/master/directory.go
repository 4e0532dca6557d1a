package master

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// edit changes the directory, on every replica alike.
func (m *Master) edit(change func(*wire.Directory)) {
	d := m.Directory
	d.Members, d.Draining = slices.Clone(d.Members), slices.Clone(d.Draining)
	change(&d)
	d.Version++
	member.Set(&m.Base, directoryKey, d)
	m.SetDirectory(d)
	m.ReportSoon()
}

func (m *Master) proposeFounding() {
	first := wire.Directory{Shards: m.Cluster.Shards}
	for _, founder := range m.Cluster.Present() {
		if founder.Founder {
			first.Members = append(first.Members, wire.Listing{Member: founder.Member})
		}
	}
	first.Add()
	_ = member.Propose(&m.Base, wire.FoundingKind, first)
}

// found commits the first directory, and deals the shards out.
func (m *Master) found(first wire.Directory) error {
	if m.Directory.Version > 0 {
		return nil
	}
	m.edit(func(d *wire.Directory) { *d = first })
	var err error
	groups := m.replicaGroups()
	for n := range first.Shards {
		err = errors.Join(err, m.place(takeover.Command{Op: takeover.CreateShard, Shard: wire.ShardName(n), Group: core.GroupID(groups[n%len(groups)])}))
	}
	m.announce()
	return err
}

func (m *Master) amend(a wire.Amendment) error {
	switch listing := m.Directory.Find(a.Name); {
	case listing == nil || listing.Removed:
	case a.Removed:
		m.strike(a.Name)
	case listing.Address != a.Address:
		m.edit(func(d *wire.Directory) { d.Find(a.Name).Address = a.Address })
	}
	return nil
}

// strike removes a member that its group no longer counts on. If it was to take another's place, so is
// whoever takes its own.
func (m *Master) strike(name string) {
	m.edit(func(d *wire.Directory) {
		struck := d.Find(name)
		struck.Removed = true
		for i := range d.Members {
			if d.Members[i].Replaces == name {
				d.Members[i].Replaces = cmp.Or(struck.Replaces, name)
			}
		}
	})
	_ = m.register(registration.Command{Op: registration.RemoveNode, Node: wire.Registrant(name)}) // it may never have registered
}

func (m *Master) drain(order *wire.Drain) error {
	if !slices.Contains(m.replicaGroups(), order.Group) {
		return m.checkDestination(order.Group)
	}
	if !order.Stop && slices.Equal(m.takers(), []string{order.Group}) {
		return fmt.Errorf("no other group could take the shards of %s", order.Group)
	}
	m.edit(func(d *wire.Directory) {
		if d.Draining = slices.DeleteFunc(d.Draining, func(group string) bool { return group == order.Group }); !order.Stop {
			d.Draining = append(d.Draining, order.Group)
		}
	})
	return nil
}

func (m *Master) addGroup(founders []api.Member) error {
	var listings []wire.Listing
	for _, founder := range founders {
		if err := m.checkNew(founder); err != nil {
			return err
		}
		if founder.Group != founders[0].Group || slices.ContainsFunc(listings, func(l wire.Listing) bool { return l.Name == founder.Name }) {
			return errors.New("the founders must be of one group, with a name each")
		}
		if slices.ContainsFunc(m.Directory.Members, func(l wire.Listing) bool { return l.Group == founder.Group }) {
			return wire.Refuse(api.ErrExists, "the group name %s has been used", founder.Group)
		}
		listings = append(listings, wire.Listing{Member: founder})
	}
	m.edit(func(d *wire.Directory) { d.Add(listings...) })
	return nil
}

func (m *Master) checkNew(added api.Member) error {
	if m.Directory.Find(added.Name) != nil || added.Name == api.Masters {
		return wire.Refuse(api.ErrExists, "the name %s has been used", added.Name)
	}
	return cmp.Or(credentials.ValidateName(added.Name), credentials.ValidateName(added.Group), added.CheckAddress())
}

func (m *Master) present(name string) (*wire.Listing, error) {
	if listing := m.Directory.Find(name); listing != nil && !listing.Removed {
		return listing, nil
	}
	return nil, wire.Refuse(api.ErrNotFound, "there is no member %.64q", name)
}

// replace takes over from an earlier replacement of the same member, which may never have come up.
func (m *Master) replace(order *wire.Replace) error {
	old, err := m.present(order.Old)
	if err != nil {
		return err
	}
	if order.New.Group != old.Group || old.Leaving {
		return fmt.Errorf("%s can be replaced only by a member of %s, and only if it is not leaving", old.Name, old.Group)
	}
	if err := m.checkNew(order.New); err != nil {
		return err
	}
	m.edit(func(d *wire.Directory) { d.Add(wire.Listing{Member: order.New, Replaces: m.lastInLine(*old)}) })
	return nil
}

// lastInLine returns the member that is to hold another's place in the end.
func (m *Master) lastInLine(old wire.Listing) string {
	for _, other := range m.Groups[old.Group] {
		if other.Replaces == old.Name && !other.Leaving {
			return m.lastInLine(other)
		}
	}
	return old.Name
}

// remove has a member's group let it go.
func (m *Master) remove(name string) error {
	listing, err := m.present(name)
	if err != nil {
		return err
	}
	stays := func(l wire.Listing) bool { return l.Name != name && !l.Leaving }
	if !m.drained(listing.Group) && !slices.ContainsFunc(m.Groups[listing.Group], stays) {
		return fmt.Errorf("%s is the last member of %s: replace it, or drain the group first", name, listing.Group)
	}
	m.edit(func(d *wire.Directory) { d.Find(name).Leaving = true })
	return nil
}

// revoke shuts out every client's credential with a name, exported ones too.
func (m *Master) revoke(name string) error {
	if err := credentials.ValidateName(name); err != nil {
		return err
	}
	if name == folder.Admin || m.Directory.Find(name) != nil {
		return fmt.Errorf("%s is not a client: to shut its credential out, rotate the authority", name)
	}
	if at, done := slices.BinarySearch(m.Directory.Revoked, name); !done {
		m.edit(func(d *wire.Directory) { d.Revoked = slices.Insert(slices.Clone(d.Revoked), at, name) })
	}
	return nil
}

func (m *Master) drained(group string) bool {
	return slices.Contains(m.Directory.Draining, group) &&
		!slices.ContainsFunc(m.placements(), func(p takeover.Placement) bool { return involves(p, group) })
}

// proposeDismissals strikes the leaving members of a drained group that cannot let them go itself,
// because it has no quorum or nobody else. It has nothing to lose.
func (m *Master) proposeDismissals() {
	for _, group := range m.Directory.Draining {
		leader, _ := m.leaderOf(group)
		for _, listing := range m.Groups[group] {
			if listing.Leaving && (leader == "" || len(m.Groups[group]) == 1) && m.drained(group) {
				_ = member.Propose(&m.Base, wire.AmendmentKind, wire.Amendment{Name: listing.Name, Removed: true})
			}
		}
	}
}
