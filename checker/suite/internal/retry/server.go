package retry

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	impl "github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
	spec "github.com/handoff-protocols/handoff/spec/retry"
)

// server is the server core and the part of its driver that is the same on any host.
type server struct {
	host   host
	core   *impl.Server
	timers rig.Timers[impl.ShardID]
}

// host has the log and the store.
type host interface {
	propose(r impl.Request, out *out)
	query(r impl.Request, out *out)
}

// newCore sweeps few sessions at a time, so that even these few take several batches.
func newCore() *impl.Server {
	config := impl.DefaultServerConfig()
	config.SweepBatch = 2
	return impl.NewServer(config)
}

func newLeader(h host) server {
	s := server{host: h, core: newCore()}
	s.core.Lead()
	return s
}

// drive gives the core an input and carries out its effects.
func (s *server) drive(out *out, input func(*impl.ServerEffects)) {
	var fx impl.ServerEffects
	fx.Recording = true
	input(&fx)
	rig.Record(&fx.Effects, out)
	for _, r := range fx.Send {
		out.Send(string(r.Call.Session.Client()), reply(r))
	}
	s.timers.Update(fx.Timers)
	for _, r := range fx.Propose {
		s.host.propose(r, out)
	}
	for _, r := range fx.Queries {
		s.host.query(r, out)
	}
}

func (s *server) receive(r impl.Request, out *out) {
	s.drive(out, func(fx *impl.ServerEffects) { s.core.Receive(r, fx) })
}

func (s *server) redirect(r impl.Request, why impl.Status, better impl.Route, out *out) {
	s.drive(out, func(fx *impl.ServerEffects) { s.core.Redirect(r, why, better, fx) })
}

func (s *server) watch(id impl.ShardID, out *out) {
	s.drive(out, func(fx *impl.ServerEffects) { s.core.Watch(id, fx) })
}

// apply commits an entry on the leader, and on a follower for comparison.
func (s *server) apply(r impl.Request, store shard, fx *impl.ServerEffects, out *out) {
	var stored, followed []takeover.Item
	var served bool
	var replica impl.ServerEffects
	replica.Recording = true
	before := maps.Clone(store.items)
	must(s.core.Apply(r, shard{store.items, func(items []takeover.Item) bool {
		stored, served = items, store.write(items)
		return served
	}}, fx))
	must(newCore().Apply(r, shard{before, func(items []takeover.Item) bool { followed = items; return served }}, &replica))
	if !reflect.DeepEqual(stored, followed) || !reflect.DeepEqual(fx.Committed, replica.Committed) ||
		len(replica.Send)+len(replica.Local)+len(replica.Propose)+len(replica.Timers) > 0 {
		out.Break(replicasAgree, "they differ on %v", request(r))
	}
	if served && r.Kind == impl.Mutation {
		checkWrite(parse(r.Body), stored, fx.Send, out)
	}
}

// checkWrite compares what a mutation stores with what the client is told.
func checkWrite(o operation, stored []takeover.Item, replies []impl.Reply, out *out) {
	at := slices.IndexFunc(stored, func(item takeover.Item) bool { return item.Key == o.key })
	switch {
	case at < 0:
	case strings.Count(string(stored[at].Value), o.token) > 1:
		out.Break(spec.AtMostOnce, "%s is now %s", o.key, stored[at].Value)
	case slices.ContainsFunc(replies, func(r impl.Reply) bool { return r.Status != impl.Done }):
		out.Break(trueEnding, "%v is applied, and the answer is %v", o, reply(replies[0]))
	}
}

// checkSweep is for a shard that the leader serves.
func (s *server) checkSweep(id impl.ShardID, items map[string]string, out *out) {
	if _, set := s.timers[id]; !set && hasSessions(items) {
		out.Break(sweepIsDue, "%s has no timer", id)
	}
}

// expiry is two sweeps in a row. It is a fault, since a healthy client is never silent for so long.
func (s *server) expiry(id impl.ShardID, items map[string]string) []step {
	if !hasSessions(items) {
		return nil
	}
	return []step{{Name: "lets the sessions of " + string(id) + " expire", Kind: world.Fault, Spends: "expiries", Do: func(out *out) {
		for range 2 {
			delete(s.timers, id)
			s.drive(out, func(fx *impl.ServerEffects) { s.core.Timeout(id, fx) })
		}
	}}}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
