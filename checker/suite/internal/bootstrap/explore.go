package bootstrap

import (
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/bootstrap"
	spec "github.com/handoff-protocols/handoff/spec/bootstrap"
)

// Bounds limit an exploration of the cores.
type Bounds struct {
	Joiners    int `range:"1..2" help:"nodes that join"`
	Members    int `range:"0..2" help:"nodes that hold the first table; without any, the cluster is new and empty"`
	Pulls      int `range:"1..3" help:"the cap on a node's own pulls"`
	Changes    int `range:"0..9" help:"changes to the schema"`
	Requests   int `range:"0..9" help:"reads of the masters, and requests and heartbeats that tell a node of a version"`
	Sightings  int `range:"0..9" help:"changes in what a joiner knows of its peers"`
	Total      int `range:"1..99" help:"changes, requests, sightings and faults together"`
	Faults     int `range:"0..9" help:"deadlines, joiners cut off from the masters, and faults of the kinds below, together"`
	Crashes    int `range:"0..9" help:"restarts of nodes, and leader changes of the masters"`
	Losses     int `range:"0..9" help:"lost messages"`
	Duplicates int `range:"0..9" help:"duplicated messages"`
	Reorders   int `range:"0..9" help:"messages that later ones overtake"`
	Stalls     int `range:"0..9" help:"times that saves, transfers, quorums or the applying of the log lag"`
	Timeouts   int `range:"0..9" help:"timers that fire while an answer is on its way"`
}

// DefaultBounds allow any four events: a change, a request and two faults, for instance.
var DefaultBounds = Bounds{
	Joiners: 1, Members: 1, Pulls: 2, Changes: 2, Requests: 2, Sightings: 3, Total: 4,
	Faults: 2, Crashes: 2, Losses: 2, Duplicates: 2, Reorders: 2, Stalls: 2, Timeouts: 2,
}

// World returns the masters, some members and some joiners. The members know every node to be
// alive, and the joiners come to know the other nodes and one mute peer.
func World(b Bounds) world.World[message] {
	config := impl.DefaultConfig()
	config.MaxPulls, config.MaxTransfers, config.PeerTries, config.History = uint32(b.Pulls), 1, 1, 2
	s := &scripted{joiners: names("joiner", b.Joiners), members: names("member", b.Members)}
	nodes, first := slices.Concat(s.joiners, s.members), schemaAt(s.firstVersion())
	parties := []world.Member[message]{{Name: string(impl.MastersID), Party: newMasters(config, first, s)}}
	instances := []string{string(impl.MastersID), string(mute)}
	for _, id := range nodes {
		n := &node{id: id, config: config, users: s}
		if slices.Contains(s.members, id) {
			n.store, n.seeds = &first, nodes
		}
		parties, instances = append(parties, world.Member[message]{Name: string(id), Party: n}), append(instances, string(id))
	}
	return world.World[message]{
		Name:    "bootstrap",
		Parties: parties,
		Specs:   []world.Spec{world.Against(spec.Spec(spec.Definition.Bounds), instances...)},
		Budgets: rig.Budgets(b),
	}
}

func names(prefix string, n int) (ids []impl.NodeID) {
	for i := range n {
		ids = append(ids, impl.NodeID(fmt.Sprint(prefix, i)))
	}
	return ids
}

// scripted users make the change that the version dictates, so that the right tables follow from a version.
type scripted struct{ joiners, members []impl.NodeID }

var scriptedTables = []string{"a", "b"}

// changeTo creates a and b, drops a, creates it again, drops both, and starts over.
func changeTo(v impl.Version) impl.Change {
	at := (v - 1) % 6
	return impl.Change{Table: impl.Table{Name: "abaaba"[at:][:1], Definition: fmt.Sprint("d", v)}, Drop: "++-+--"[at] == '-'}
}

func schemaAt(version impl.Version) (d disk) {
	for v := range version {
		change := changeTo(v + 1)
		change.Created = v + 1
		d = d.after(impl.Update{From: v, To: v + 1, Changes: []impl.Change{change}})
	}
	return d
}

func (s *scripted) firstVersion() impl.Version { return impl.Version(min(1, len(s.members))) }

func (s *scripted) atMasters(m *masters) []step {
	latest := s.firstVersion() + impl.Version(len(m.log))
	steps := []step{{Name: fmt.Sprint("commits version ", latest+1), Kind: world.May, Spends: "changes", Do: func(*out) {
		m.log = append(m.log, entry{change: changeTo(latest + 1)})
	}}}
	steps = append(steps, step{Name: "is given changes to refuse", Kind: world.May, Do: func(out *out) { s.checkRefusals(m, out) }})
	if call := len(m.reads) + 1; m.reads[impl.ReadID(call)].call == 0 {
		steps = append(steps, step{Name: "is asked to read", Kind: world.May, Spends: "requests", Do: func(out *out) { m.read(call, out) }})
	}
	tell := func(name string, to impl.NodeID, r request) {
		steps = append(steps, step{Name: name + string(to), Kind: world.May, Spends: "requests", Do: func(out *out) {
			out.Send(string(to), message{request: &r})
		}})
	}
	for _, id := range s.joiners {
		tell("has a client call ", id, request{table: "a", need: m.store.version})
	}
	for _, id := range s.members {
		if m.store.version > s.firstVersion() {
			tell("sends a heartbeat to ", id, request{need: m.store.version})
		}
	}
	return steps
}

// checkRefusals creates the tables that exist and drops those that do not. Neither changes anything,
// so they need no place in the log.
func (s *scripted) checkRefusals(m *masters, out *out) {
	if want := s.firstVersion() + impl.Version(m.store.applied); m.store.version != want {
		out.Break(changesApply, "the masters store version %d after the change to version %d", m.store.version, want)
	}
	for _, name := range scriptedTables {
		_, exists := m.store.tables[name]
		m.drive(out, func(fx *impl.MasterEffects) {
			if _, err := m.core.Apply(impl.Change{Table: impl.Table{Name: name}, Drop: !exists}, fx); err == nil {
				out.Break(changesApply, "the masters create or drop table %s twice", name)
			}
		})
	}
}

func (s *scripted) atNode(n *node) []step {
	var held impl.Version
	if n.store != nil {
		held = n.store.version
	}
	steps := []step{{Name: "is asked for each table", Kind: world.May, Do: func(out *out) {
		for _, name := range scriptedTables {
			n.handle(request{table: name, need: held}, out)
		}
	}}}
	if n.store == nil {
		steps = append(steps, step{Name: "is asked for any schema at all", Kind: world.May, Do: func(out *out) {
			n.Receive(message{Message: impl.Message{Kind: impl.Pull, From: mute, To: n.id}}, out)
		}})
	}
	if !slices.Contains(s.joiners, n.id) || n.cutOff {
		return steps
	}
	if s.memberSuffices(n) {
		steps = append(steps, step{Name: "is cut off from the masters", Kind: world.Fault, Do: func(*out) { n.cutOff = true }})
	}
	return append(steps, s.sightings(n)...)
}

// memberSuffices reports whether a joiner could finish without the masters.
func (s *scripted) memberSuffices(n *node) bool {
	return n.store == nil && slices.Contains(slices.Collect(maps.Values(n.pulls)), s.firstVersion()) &&
		slices.ContainsFunc(s.members, func(id impl.NodeID) bool { return n.view[id] == impl.Alive })
}

// sightings leave out that a real peer departs, since the mute one can.
func (s *scripted) sightings(n *node) (steps []step) {
	for _, peer := range slices.Concat(s.joiners, s.members, []impl.NodeID{mute}) {
		for presence := impl.Departed; presence <= impl.Alive; presence++ {
			if peer != n.id && presence != n.view[peer] && (peer == mute || presence == impl.Alive) {
				steps = append(steps, step{Name: fmt.Sprintf("hears that %s is %v", peer, presence), Kind: world.May, Spends: "sightings",
					Do: func(out *out) { n.setPeer(peer, presence, out) }})
			}
		}
	}
	return steps
}

func (*scripted) changed(int, impl.Version, error) {}
func (*scripted) lost(int)                         {}
func (*scripted) notReady(request, *node)          {}

func (s *scripted) read(_ int, from *impl.Masters, out *out) {
	for _, name := range scriptedTables {
		table, _ := from.Table(name)
		s.found(request{table: name}, from.Version(), table, out)
	}
}

func (*scripted) found(r request, at impl.Version, table impl.Table, out *out) {
	if want := schemaAt(at).tables[r.table]; table != want {
		out.Break(answersAreTrue, "table %s is given as %v, but at version %d it is %v", r.table, table, at, want)
	}
}

func (*scripted) checkStore(of impl.NodeID, stored disk, out *out) {
	if want := schemaAt(stored.version); !maps.Equal(stored.tables, want.tables) {
		out.Break(storeIsRight, "%s stores %v as version %d, which has %v", of, stored.tables, stored.version, want.tables)
	}
}
