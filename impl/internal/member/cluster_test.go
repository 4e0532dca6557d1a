package member_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/master"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/node"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// cluster is a real master, two real nodes and a caller, in one goroutine on a perfect network.
type cluster struct {
	t         rapid.TB
	now       time.Duration
	random    *rand.Rand
	config    folder.Config
	processes []*process
	caller    *caller
	queue     []packet
	// tap sees each packet for a member just before it arrives.
	tap func(packet)
}

type packet struct {
	from  member.Peer
	to    string
	frame []byte
}

func peer(role credentials.Role, name, group string) member.Peer {
	return member.Peer{Name: name, Holder: credentials.Holder{Identity: credentials.Identity{Role: role, Name: name, Group: group}}}
}

func newCluster(t rapid.TB) *cluster {
	c := &cluster{t: t, random: rand.New(rand.NewPCG(1, 1)), config: folder.Config{Shards: 2}, tap: func(packet) {}}
	c.config.Add(true, api.Member{Name: "m1", Group: api.Masters, Address: "m1:1"},
		api.Member{Name: "n1", Group: "g1", Address: "n1:1"}, api.Member{Name: "n2", Group: "g2", Address: "n2:1"})
	for _, self := range c.config.Members {
		c.processes = append(c.processes, &process{cluster: c, self: self, store: storage.NewMemory()})
	}
	c.restart()
	return c
}

// restart crashes every process, and starts it again from its store.
func (c *cluster) restart() {
	c.queue = nil
	for _, p := range c.processes {
		p.store.Crash()
		c.check(p.start())
	}
	id := wire.ClientID("operator", fmt.Sprint(c.random.Uint32()), true)
	core, err := retry.NewClient(id, retry.DefaultClientConfig(), retry.Route{wire.NodeID(c.config.Members[0].Member)})
	c.check(err)
	c.caller = &caller{cluster: c, core: core}
}

func (c *cluster) check(err error) {
	if c.t.Helper(); err != nil {
		c.t.Fatal(err)
	}
}

// runUntil gives up after some time, and fails if time stands still.
func (c *cluster) runUntil(done func() bool, limit time.Duration) {
	for end, turns := c.now+limit, 0; !done() && c.now < end; turns++ {
		if turns > 10_000 {
			c.t.Fatalf("the cluster is still busy at %v", c.now)
		}
		if len(c.queue) > 0 {
			next := c.queue[0]
			c.queue = c.queue[1:]
			c.tap(next)
			_ = c.deliver(next)
		} else {
			c.fireTimers(end)
		}
	}
}

func (c *cluster) fireTimers(latest time.Duration) {
	next := min(latest, c.caller.timers.Deadline())
	for _, p := range c.processes {
		if p.stopped == nil {
			next = min(next, p.base.Deadline())
		}
	}
	c.now = max(c.now, next)
	c.caller.timers.Fire(c.now, func(id retry.TimerID) { c.caller.core.Timeout(id, &c.caller.fx) })
	c.caller.carryOut()
	for _, p := range c.processes {
		p.turn(func() {})
	}
}

// deliver returns why a member dropped the packet, if it did.
func (c *cluster) deliver(next packet) (dropped error) {
	if at := slices.IndexFunc(c.processes, func(p *process) bool { return p.self.Name == next.to }); at >= 0 {
		p := c.processes[at]
		p.turn(func() { dropped = p.base.Receive(next.from, next.frame) })
	} else if frame, _ := wire.ParseFrame(next.frame); frame.Kind == wire.ReplyKind {
		reply, err := wire.Decode[retry.Reply](frame.Body)
		c.check(err)
		c.caller.core.Receive(reply, &c.caller.fx)
		c.caller.carryOut()
	}
	return dropped
}

// process is a member, its network, and a runner whose tasks end at once.
type process struct {
	*cluster
	self    folder.Member
	store   *storage.Memory
	base    *member.Base
	node    *node.Node
	ended   []registration.Seat
	stopped error
}

func (p *process) start() (err error) {
	recorder := histories.NewRecorder(io.Discard, histories.Header{})
	env := member.Env{Self: p.self, Cluster: p.config, Store: p.store, Net: p, Random: p.random, Log: slog.New(slog.DiscardHandler), Recorder: recorder}
	if p.stopped, p.ended = nil, nil; p.self.IsMaster() {
		started, err := master.Start(env, func([]byte, credentials.Holder, time.Duration) ([]byte, error) { return nil, errors.ErrUnsupported }, p.now)
		p.base = &started.Base
		return err
	}
	if p.node, err = node.Start(env, node.Config{Runner: p}, p.now); err == nil {
		p.base = &p.node.Base
	}
	return err
}

func (p *process) turn(input func()) {
	if p.stopped != nil {
		return
	}
	p.base.Advance(p.now)
	ended := p.ended
	p.ended = nil
	for _, seat := range ended {
		p.node.Exited(seat, registration.Result{Output: []byte("done")})
	}
	input()
	p.stopped = p.base.Flush()
}

func (p *process) Start(job registration.Job) { p.ended = append(p.ended, job.Seat) }
func (p *process) Kill(job registration.Job)  { p.Start(job) }
func (p *process) Learn(string, string)       {}

func (p *process) Send(to string, frame []byte) bool {
	id := p.self.Identity()
	p.queue = append(p.queue, packet{peer(id.Role, id.Name, id.Group), to, slices.Clone(frame)})
	return true
}

// caller is an administrator that makes one call at a time.
type caller struct {
	*cluster
	core   *retry.Client
	fx     retry.ClientEffects
	timers timers.Set[retry.TimerID]
	ending retry.Ending
}

func (c *caller) call(kind retry.Kind, shard retry.ShardID, body []byte) retry.Ending {
	c.ending = retry.Ending{}
	id, err := c.core.Start(retry.Call{Kind: kind, Shard: shard, Body: body}, &c.fx)
	c.check(err)
	c.carryOut()
	c.runUntil(func() bool { return c.ending.Call == id }, 10*time.Second)
	c.core.Stop(id, &c.fx)
	c.carryOut()
	return c.ending
}

func (c *caller) carryOut() {
	for _, request := range c.fx.Send {
		to, _ := wire.SplitNodeID(request.To)
		frame := wire.Frame{Kind: wire.RequestKind, Body: wire.Encode(request)}.Append(nil)
		c.queue = append(c.queue, packet{peer(credentials.Admin, "operator", ""), to, frame})
	}
	for _, ending := range c.fx.Ended {
		c.ending = ending
	}
	c.timers.Update(c.fx.Timers, c.now, c.random)
	c.fx.Reset()
}

func (c *caller) order(order wire.Order) retry.Ending {
	return c.call(retry.Mutation, retry.Masters, wire.Encode(order))
}

func (c *caller) ask(question wire.Question) retry.Ending {
	return c.call(retry.Lookup, retry.Masters, wire.Encode(question))
}

func (c *caller) operate(verb wire.Verb, table, value string) retry.Ending {
	kind, operation := retry.Read, wire.Operation{Verb: verb, Table: table, Key: "k", Value: []byte(value)}
	if verb.Writes() {
		kind = retry.Mutation
	}
	if found, err := wire.Decode[wire.Table](c.ask(wire.Question{Table: &table}).Result); err == nil {
		operation.Schema = found.Schema
	}
	return c.call(kind, wire.ShardName(wire.ShardOf(table, "k", c.config.Shards)), wire.Encode(operation))
}
