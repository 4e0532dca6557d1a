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

	configured    map[string]bool // the names in the cluster's folder
	folderMasters []string
	mastersTerm   uint64
	answered      bool // tidings have come since the last report
	current       bool // the directory has been confirmed since this member began to lead
	nextReport    time.Duration
	nextComplaint time.Duration
}

// ReportEvery is the longest time between a member's reports.
const ReportEvery = 500 * time.Millisecond

func (b *Base) startDirectory() {
	var seed wire.Directory
	b.configured = map[string]bool{}
	for _, m := range b.Cluster.Members {
		b.configured[m.Name] = true
	}
	for _, m := range b.Cluster.Present() {
		if b.Net.Learn(m.Name, m.Address); m.IsMaster() {
			b.folderMasters = append(b.folderMasters, m.Name)
		}
		seed.Members = append(seed.Members, wire.Listing{Member: m.Member})
	}
	seed.Shards = b.Cluster.Shards
	seed.Add()
	b.SetDirectory(seed)
}

// SetDirectory replaces the directory. For the members that the cluster's folder lists, its
// addresses stay in force, since they are newer when a whole cluster has been moved.
func (b *Base) SetDirectory(d wire.Directory) {
	b.Directory, b.Groups, b.hinted = d, d.Groups(), nil
	for _, listing := range d.Members {
		if !listing.Removed && d.Version > 0 && !b.configured[listing.Name] {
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
	if leader != "" {
		Send(b, leader, kind, message)
		return
	}
	frame := wire.Frame{Kind: kind, Body: wire.Encode(message)}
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
		report.Term, report.Learners = b.Replica.Status().Term, append(report.Learners, b.Replica.Outgoing()...)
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
	b.sendReport()
	b.reconcile()
	if awaited := b.Replica.Status().Awaited; len(awaited) > 0 && b.Now >= b.nextComplaint {
		b.nextComplaint = b.Now + time.Minute
		b.Log.Info("a new group starts once all its founders have met", "awaited", awaited)
	}
}

// sendReport asks the masters' leader alone while it answers. The directory may not list it yet.
func (b *Base) sendReport() {
	report := b.Report()
	if !b.answered || b.Masters == "" {
		SendToGroup(b, api.Masters, "", wire.ReportKind, report)
		for _, name := range b.folderMasters {
			if b.Directory.Find(name) == nil { // the folder is newer than the stored directory
				Send(b, name, wire.ReportKind, report)
			}
		}
	}
	if b.Masters != "" && (b.answered || b.Directory.Find(b.Masters) == nil) {
		Send(b, b.Masters, wire.ReportKind, report)
	}
	b.answered = false
}

func (b *Base) receiveTidings(from Peer, frame wire.Frame) error {
	tidings, err := wire.Decode[wire.Tidings](frame.Body)
	if err != nil || tidings.Term < b.mastersTerm {
		return err
	}
	if tidings.Term > b.mastersTerm || tidings.Version > b.Directory.Version && tidings.Directory != nil {
		b.ReportSoon()
	}
	b.Masters, b.mastersTerm, b.answered = from.Identity.Name, tidings.Term, true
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

// reconcile has a leader bring its group's membership in line with the directory. The replica takes
// one change at a time, so each is asked for again until it shows.
func (b *Base) reconcile() {
	if !b.Leading || !b.current && !b.Self.IsMaster() || b.Directory.Version == 0 {
		return
	}
	for _, listing := range b.Directory.Members {
		if listing.Group != b.Self.Group {
			continue
		}
		if due, err := b.changeSeat(listing); due {
			b.Log.Info("changing the group's members", "member", listing.Name, "postponed", err)
		}
	}
}

// changeSeat asks for a member to be added or removed, if either is due.
func (b *Base) changeSeat(listing wire.Listing) (due bool, err error) {
	switch gone := listing.Leaving || listing.Removed; {
	case b.seated(listing.Name) && gone && len(b.Replica.Members()) > 1:
		return true, b.Replica.Remove(listing.Name)
	case b.seated(listing.Name) || gone || listing.Replaces == "" || wire.Departing(listing, b.Groups[listing.Group]):
		return false, nil
	}
	// The member that it replaces may itself be a replacement that never took its seat.
	for old := b.Directory.Find(listing.Replaces); old != nil; old = b.Directory.Find(old.Replaces) {
		if b.seated(old.Name) {
			return true, b.Replica.Replace(old.Name, listing.Name)
		}
	}
	return true, b.Replica.Add(listing.Name)
}

func (b *Base) seated(name string) bool {
	return slices.ContainsFunc(b.Replica.Members(), func(m replica.Member) bool { return m.Name == name })
}
