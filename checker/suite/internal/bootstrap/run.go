package bootstrap

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	impl "github.com/handoff-protocols/handoff/impl/bootstrap"
)

// Run records clients that create, drop and describe tables while five nodes join a new cluster, one
// after another. Some describe a table at a node, with the version that the masters have just given.
func Run(schedule world.Schedule, recorder *histories.Recorder) error {
	random := rand.New(rand.NewPCG(schedule.Seed, 1))
	config := impl.DefaultConfig()
	config.MaxPulls, config.MaxTransfers = 1+random.Uint32N(3), 1+random.Uint32N(2)
	config.PeerTries, config.History, config.MaxReads = 1+random.IntN(3), random.IntN(12), 2+random.IntN(4)
	u := &randomUsers{random: random, recorder: recorder, nodes: names("n", 5), calls: map[int]*operation{}}
	parties := []world.Member[message]{{Name: string(impl.MastersID), Party: newMasters(config, disk{}, u)}}
	for i, id := range u.nodes {
		joiner := &latecomer{&node{id: id, config: config, users: u}, u, i * schedule.Steps / 200}
		parties = append(parties, world.Member[message]{Name: string(id), Party: joiner})
	}
	return world.Run(world.World[message]{Parties: parties}, schedule, recorder)
}

// latecomer is a node that does not start before some number of calls.
type latecomer struct {
	*node
	users *randomUsers
	after int
}

func (l *latecomer) Steps() []step {
	if l.users.made < l.after {
		return nil
	}
	return l.node.Steps()
}

func (l *latecomer) Waiting() bool { return l.incarnation > 0 && l.node.Waiting() }

type randomUsers struct {
	random   *rand.Rand
	recorder *histories.Recorder
	nodes    []impl.NodeID
	calls    map[int]*operation // those that have not ended
	made     int
}

type operation struct {
	*histories.Call
	f, table string
	atNode   bool
}

const (
	tables      = 4
	callsAtOnce = 6
)

func (u *randomUsers) atMasters(m *masters) (steps []step) {
	if len(m.reads)+len(m.log)-m.store.applied >= callsAtOnce {
		return nil
	}
	for _, f := range []string{createTable, dropTable, describeTable, describeTable, describeTable, describeTable} {
		steps = append(steps, step{Name: "is asked to " + f, Kind: world.May, Do: func(out *out) { u.invoke(f, m, out) }})
	}
	return steps
}

func (u *randomUsers) invoke(f string, m *masters, out *out) {
	u.made++
	o := &operation{f: f, table: fmt.Sprint("t", u.random.IntN(tables)), atNode: u.random.IntN(3) > 0}
	u.calls[u.made] = o
	change := impl.Change{Table: impl.Table{Name: o.table}, Drop: f == dropTable}
	if f == createTable {
		change.Definition = fmt.Sprint("d", u.made)
		o.Call = u.recorder.Invoke(f, o.table, change.Definition)
	} else {
		o.Call = u.recorder.Invoke(f, o.table, nil)
	}
	if f == describeTable {
		m.read(u.made, out)
	} else {
		m.log = append(m.log, entry{change, u.made})
	}
}

func (u *randomUsers) atNode(n *node) []step {
	steps := []step{{Name: "hears of a peer", Kind: world.May, Do: func(out *out) {
		peers, presences := append(slices.Clip(u.nodes), mute), []impl.Presence{impl.Departed, impl.Down, impl.Alive, impl.Alive}
		n.setPeer(peers[u.random.IntN(len(peers))], presences[u.random.IntN(len(presences))], out)
	}}}
	if len(n.retries) > 0 && !n.Waiting() {
		steps = append(steps, step{Name: "is asked again", Kind: world.Must, Do: func(out *out) {
			r := n.retries[0]
			n.retries = n.retries[1:]
			n.handle(r, out)
		}})
	}
	return steps
}

func (u *randomUsers) notReady(r request, at *node) { at.retries = append(at.retries, r) }

// end returns the operation of a call, unless it has ended already.
func (u *randomUsers) end(call int) (*operation, bool) {
	o, open := u.calls[call]
	delete(u.calls, call)
	return o, open
}

func (u *randomUsers) changed(call int, version impl.Version, err error) {
	if o, open := u.end(call); open {
		o.OK([]any{version, err == nil})
	}
}

func (u *randomUsers) read(call int, from *impl.Masters, out *out) {
	o := u.calls[call]
	r := request{o.table, from.Version(), call}
	if o.atNode {
		out.Send(string(u.nodes[u.random.IntN(len(u.nodes))]), message{request: &r})
		return
	}
	table, _ := from.Table(o.table)
	u.found(r, from.Version(), table, out)
}

func (u *randomUsers) found(r request, at impl.Version, table impl.Table, _ *out) {
	if o, open := u.end(r.call); open && table.Name == "" {
		o.OK([]any{at, nil})
	} else if open {
		o.OK([]any{at, table.Definition})
	}
}

func (u *randomUsers) lost(call int) {
	if o, open := u.end(call); open && o.f == describeTable {
		o.Fail()
	} else if open {
		o.Info()
	}
}

func (*randomUsers) checkStore(impl.NodeID, disk, *out) {}
