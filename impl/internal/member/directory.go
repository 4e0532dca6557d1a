package member

import (
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/replica"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// directory is what a member knows of the others. Each member reports to the masters, whose leader
// answers with tidings.
type directory struct {
	// Directory has version 0 while it is only what the cluster's folder says.
	Directory wire.Directory
	Groups    map[string][]wire.Listing
	// Masters is the leader of the masters, as last heard of.
	Masters string

	mastersTerm   uint64
	current       bool // the directory has been confirmed since this member began to lead
	nextReport    time.Duration
	nextComplaint time.Duration
}

// ReportEvery is the longest time between a member's reports.
const ReportEvery = 500 * time.Millisecond

func (b *Base) startDirectory() {
	var seed wire.Directory
	for _, m := range b.Cluster.Present() {
		b.Net.Learn(m.Name, m.Address)
		seed.Members = append(seed.Members, wire.Listing{Member: m.Member})
	}
	seed.Shards = b.Cluster.Shards
	seed.Add()
	b.SetDirectory(seed)
}

// SetDirectory replaces the directory. For the members that the cluster's folder lists, its
// addresses stay in force, since they are newer when a whole cluster has been moved.
func (b *Base) SetDirectory(d wire.Directory) {
	b.Directory, b.Groups, b.hinted = d, d.Groups(), "?"
	for _, listing := range d.Members {
		if !listing.Removed && d.Version > 0 && b.Cluster.Find(listing.Name) == nil {
			b.Net.Learn(listing.Name, listing.Address)
		}
	}
}

// Route lists the members of a group, with one of them first if it is there.
func (b *Base) Route(group, first string) (route retry.Route) {
	for _, listing := range b.Groups[group] {
		if route = append(route, wire.NodeID(listing.Member)); listing.Name == first {
			route[0], route[len(route)-1] = route[len(route)-1], route[0]
		}
	}
	return route
}

// SendToGroup sends a message to a group's leader or, if that is "", to all its members.
func SendToGroup[M any](b *Base, group, leader string, kind wire.Kind, message M) {
	frame := wire.Frame{Kind: kind, Body: wire.Encode(message)}
	if leader != "" {
		b.outbox = append(b.outbox, outgoing{leader, frame})
		return
	}
	for _, listing := range b.Groups[group] {
		if listing.Name != b.Self.Name {
			b.outbox = append(b.outbox, outgoing{listing.Name, frame})
		}
	}
}

// Report says how the member is doing.
func (b *Base) Report() wire.Report {
	report := wire.Report{Address: b.Self.Address, HTTP: b.HTTP, PID: b.PID, Directory: b.Directory.Version}
	for _, m := range b.Replica.Members() {
		report.Ready = report.Ready || m.Name == b.Self.Name && m.Voter
		if b.Leading && m.Voter {
			report.Voters = append(report.Voters, m.Name)
		} else if b.Leading {
			report.Learners = append(report.Learners, m.Name)
		}
	}
	if b.Leading {
		report.Term = b.Replica.Status().Term
	}
	b.role.Describe(&report)
	return report
}

// ReportSoon has the next turn send a report.
func (b *Base) ReportSoon() { b.nextReport = b.Now }

func (b *Base) advanceDirectory() {
	if b.Now < b.nextReport {
		return
	}
	b.nextReport = b.Now + ReportEvery
	SendToGroup(b, api.Masters, "", wire.ReportKind, b.Report())
	b.reconcile()
	if awaited := b.Replica.Status().Awaited; len(awaited) > 0 && b.Now >= b.nextComplaint {
		b.nextComplaint = b.Now + time.Minute
		b.Log.Info("a new group starts once all its founders have met", "awaited", awaited)
	}
}

func (b *Base) receiveTidings(from Peer, frame wire.Frame) error {
	tidings, err := wire.Decode[wire.Tidings](frame.Body)
	if err != nil || tidings.Term < b.mastersTerm {
		return err
	}
	if tidings.Term > b.mastersTerm || tidings.Version > b.Directory.Version && tidings.Directory != nil {
		b.ReportSoon()
	}
	b.Masters, b.mastersTerm = from.Identity.Name, tidings.Term
	if tidings.Directory != nil {
		if self := tidings.Directory.Find(b.Self.Name); self != nil && self.Removed {
			b.Fail(ErrRemoved)
		}
	}
	if b.Self.IsMaster() {
		return nil
	}
	err = b.role.Receive(from, frame)
	b.current = b.Directory.Version >= tidings.Version
	return err
}

// reconcile has a leader bring its group's membership in line with the directory, one change at a
// time. Each is asked for again until it shows.
func (b *Base) reconcile() {
	if !b.Leading || !b.current && !b.Self.IsMaster() || b.Directory.Version == 0 {
		return
	}
	members := b.Replica.Members()
	in := func(name string) bool {
		return slices.ContainsFunc(members, func(m replica.Member) bool { return m.Name == name })
	}
	for _, listing := range b.Directory.Members {
		var err error
		switch gone := listing.Leaving || listing.Removed; {
		case listing.Group != b.Self.Group:
			continue
		case !gone && listing.Replaces != "" && !in(listing.Name) && in(listing.Replaces):
			err = b.Replica.Replace(listing.Replaces, listing.Name)
		case !gone && listing.Replaces != "" && !in(listing.Name): // an earlier replacement took that place
			err = b.Replica.Add(listing.Name)
		case gone && in(listing.Name) && len(members) > 1:
			err = b.Replica.Remove(listing.Name)
		default:
			continue
		}
		b.Log.Info("changing the group's members", "member", listing.Name, "postponed", err)
		return
	}
}
