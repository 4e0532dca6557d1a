package master

import (
	"fmt"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// report is what the leader last heard from a member. It is in no log.
type report struct {
	wire.Report
	at time.Duration
}

// reportLife is how long a member counts as up after a report.
const reportLife = 5 * member.ReportEvery

func (m *Master) receiveReport(from member.Peer, frame wire.Frame) error {
	heard, err := wire.Decode[wire.Report](frame.Body)
	listing := m.listed(from)
	if err != nil || listing == nil {
		return err
	}
	if err := (api.Member{Name: listing.Name, Address: heard.Address}).CheckAddress(); err != nil {
		return err // it would go into the directory, which every member is sent
	}
	m.hear(listing.Name, heard)
	m.sendTidings(*listing, heard.Directory)
	return nil
}

func (m *Master) hear(name string, heard wire.Report) {
	listing := m.Directory.Find(name)
	if listing == nil || listing.Removed {
		return
	}
	before := m.reports[name]
	if m.reports[name] = (report{heard, m.Now}); heard.Address != listing.Address {
		_ = member.Propose(&m.Base, wire.AmendmentKind, wire.Amendment{Name: name, Address: heard.Address})
	}
	if heard.Term > 0 {
		m.proposeRemovals(listing.Group, heard)
	}
	if heard.Term > before.Term { // orders sent while the group had no leader were lost
		for _, p := range m.placements() {
			if p.Moving() && involves(p, listing.Group) {
				m.remind(p.Move.Shard)
			}
		}
	}
}

// proposeRemovals strikes the members that a group's leader has seen leave. The leader must have the
// present directory, or it might yet add one of them.
func (m *Master) proposeRemovals(group string, leader wire.Report) {
	for _, listing := range m.Groups[group] {
		in := slices.Contains(leader.Voters, listing.Name) || slices.Contains(leader.Learners, listing.Name)
		if !in && leader.Directory == m.Directory.Version && wire.Departing(listing, m.Groups[group]) {
			_ = member.Propose(&m.Base, wire.AmendmentKind, wire.Amendment{Name: listing.Name, Removed: true})
		}
	}
}

func (m *Master) fresh(name string) (report, bool) {
	r, heard := m.reports[name]
	return r, heard && m.Now-r.at < reportLife
}

func (m *Master) leaderOf(group string) (name string, latest report) {
	for _, listing := range m.Groups[group] {
		if r, up := m.fresh(listing.Name); up && r.Term > latest.Term {
			name, latest = listing.Name, r
		}
	}
	return name, latest
}

// announce tells every member who leads, so that each reports and registers at once.
func (m *Master) announce() {
	for _, listing := range m.Directory.Members {
		if m.Leading && m.Directory.Version > 0 && !listing.Removed && listing.Name != m.Self.Name {
			m.sendTidings(listing, m.Directory.Version)
		}
	}
}

// seekSilent tells the members that do not report who leads. One that was away while the
// masters were replaced knows none of them.
func (m *Master) seekSilent() {
	if m.Now < m.nextSeek {
		return
	}
	m.nextSeek = m.Now + reportLife
	for _, listing := range m.Directory.Members {
		if _, up := m.fresh(listing.Name); !up && !listing.Removed {
			m.sendTidings(listing, m.Directory.Version)
		}
	}
}

func (m *Master) sendTidings(to wire.Listing, has uint64) {
	tidings := wire.Tidings{Term: m.registry.term, Version: m.Directory.Version, Schema: m.schema.core.Version()}
	if has < m.Directory.Version {
		tidings.Directory = &m.Directory
	}
	for _, peer := range m.Groups[to.Group] {
		if peer.Name != to.Name && !to.IsMaster() {
			tidings.Peers = append(tidings.Peers, wire.Peer{Name: peer.Name, Alive: m.registry.core.Node(peer.Name).Standing == registration.Ready})
		}
	}
	member.Send(&m.Base, to.Name, wire.TidingsKind, tidings)
}

func (m *Master) status() api.Status {
	m.hear(m.Self.Name, m.Report())
	status := api.Status{Draining: m.Directory.Draining, Revoked: m.Directory.Revoked}
	for _, listing := range m.Directory.Members {
		if !listing.Removed {
			status.Members = append(status.Members, m.memberStatus(listing))
		}
	}
	for _, p := range m.placements() {
		shard := m.shardStatus(p)
		status.Shards = append(status.Shards, shard)
		if problem := m.problem(p, shard); problem != "" && !slices.Contains(status.Problems, problem) {
			status.Problems = append(status.Problems, problem)
		}
	}
	status.Serving = len(status.Problems) == 0
	return status
}

func (m *Master) memberStatus(listing wire.Listing) api.MemberStatus {
	leader, _ := m.leaderOf(listing.Group)
	s := api.MemberStatus{Member: listing.Member, Role: "node", State: api.Down, Leader: leader == listing.Name, Leaving: wire.Departing(listing, m.Groups[listing.Group])}
	if listing.IsMaster() {
		s.Role = "master"
	}
	if r, up := m.fresh(listing.Name); up {
		if s.Address, s.PID, s.HTTP, s.State = r.Address, r.PID, r.HTTP, api.Joining; r.Ready {
			s.State = api.Ready
		}
	}
	return s
}

func (m *Master) shardStatus(p takeover.Placement) api.ShardStatus {
	s := api.ShardStatus{ID: string(p.Move.Shard), Owner: string(p.Owner), Epoch: p.Move.Epoch}
	if p.Moving() {
		s.Move = &api.MoveStatus{To: string(p.Move.Destination), Aborting: p.Aborting}
		_, source := m.leaderOf(s.Owner)
		for _, progress := range source.Moves {
			if progress.Shard == p.Move.Shard && progress.Epoch == p.Move.Epoch {
				s.Move.Phase, s.Move.Sent = progress.Phase.String(), progress.Sent
			}
		}
	}
	return s
}

// problem says why a shard cannot be served, if it cannot.
func (m *Master) problem(p takeover.Placement, s api.ShardStatus) string {
	group := s.Owner
	if group == "" || s.Move != nil && s.Move.Phase == takeover.Fenced.String() {
		group = s.Move.To
	}
	switch leader, r := m.leaderOf(group); {
	case leader == "":
		return fmt.Sprintf("the group %s has no leader", group)
	case !r.HasSchema:
		return fmt.Sprintf("the leader of %s has no schema yet", group)
	case p.Owner == "":
		return fmt.Sprintf("the group %s has not yet adopted its shards", group)
	default:
		return ""
	}
}
