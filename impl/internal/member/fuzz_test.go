package member_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/scramble"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// story has the cluster send every kind of message, and returns how each call ended.
func (c *cluster) story() []retry.Ending {
	rest := func() retry.Ending {
		c.runUntil(func() bool { return false }, 600*time.Millisecond)
		return c.caller.ask(wire.Question{Status: true})
	}
	shard := wire.ShardOf("t", "k", c.config.Shards)
	name, owner, other := string(wire.ShardName(shard)), c.config.Members[1+shard].Group, c.config.Members[2-shard].Group
	return []retry.Ending{
		c.caller.order(wire.Order{CreateTable: new("t")}),
		c.caller.operate(wire.Put, "t", "v"),
		c.caller.order(wire.Order{SubmitTask: &api.TaskSpec{ID: "task"}}),
		c.caller.order(wire.Order{Move: &wire.Move{Shard: name, To: other}}),
		c.caller.operate(wire.Append, "t", "w"),
		rest(),
		c.caller.order(wire.Order{Drain: &wire.Drain{Group: other}}),
		c.caller.order(wire.Order{AddGroup: []api.Member{{Name: "n3", Group: "g3", Address: "n3:1"}}}),
		c.caller.order(wire.Order{Drain: &wire.Drain{Group: "g3"}}),
		c.caller.order(wire.Order{Replace: &wire.Replace{Old: c.config.Members[1+shard].Name, New: api.Member{Name: "n4", Group: owner, Address: "n4:1"}}}),
		c.caller.operate(wire.List, "t", ""),
		c.caller.ask(wire.Question{Task: new("task")}),
		rest(),
	}
}

// truePackets returns the kind of each packet in an undisturbed story.
func truePackets(t testing.TB) (kinds []wire.Kind) {
	c := newCluster(t)
	c.tap = func(p packet) { kinds = append(kinds, wire.Kind(p.frame[0])) }
	for i, ending := range c.story() {
		if ending.Status != retry.Done {
			t.Fatalf("call %d of the story gave %+v", i, ending)
		}
	}
	return kinds
}

var (
	client   = peer(credentials.Client, "operator", "")
	everyone = []member.Peer{
		client, peer(credentials.Admin, "operator", ""), peer(credentials.Client, "stranger", ""),
		peer(credentials.Master, "m1", ""), peer(credentials.Master, "m9", ""),
		peer(credentials.Node, "n1", "g1"), peer(credentials.Node, "n2", "g2"), peer(credentials.Node, "n9", "g9"),
	}
)

// falsify returns a packet like a true one, mostly between the same two.
func falsify(t *rapid.T, p packet) packet {
	switch rapid.IntRange(0, 7).Draw(t, "ends") {
	case 1, 2:
		if p.from.Identity.Role == credentials.Admin {
			p.from = client
		}
	case 3:
		p.from = rapid.SampledFrom(everyone).Draw(t, "sender")
	case 4:
		p.to = rapid.SampledFrom([]string{"m1", "n1", "n2"}).Draw(t, "receiver")
	}
	frame, _ := wire.ParseFrame(p.frame)
	frame.Body = scramblers[frame.Kind](t, frame.Body)
	p.frame = frame.Append(nil)
	return p
}

var scramblers = map[wire.Kind]func(*rapid.T, []byte) []byte{
	wire.RaftKind:         scramble.Encoded[[]byte], // package replica has a fuzz test of its own
	wire.RequestKind:      scrambleRequest,
	wire.ReplyKind:        scramble.Encoded[retry.Reply],
	wire.TakeoverKind:     scramble.Encoded[takeover.Message],
	wire.BootstrapKind:    scramble.Encoded[bootstrap.Message],
	wire.RegistrationKind: scramble.Encoded[registration.Message],
	wire.ReportKind:       scramble.Encoded[wire.Report],
	wire.TidingsKind:      scramble.Encoded[wire.Tidings],
}

func scrambleRequest(t *rapid.T, encoded []byte) []byte {
	request, _ := wire.Decode[retry.Request](encoded)
	switch {
	case len(request.Body) == 0 || rapid.Bool().Draw(t, "outside"):
		return scramble.Encoded[retry.Request](t, encoded)
	case request.Shard != retry.Masters:
		request.Body = scramble.Encoded[wire.Operation](t, request.Body)
	case request.Kind == retry.Mutation:
		request.Body = scramble.Encoded[wire.Order](t, request.Body)
	default:
		request.Body = scramble.Encoded[wire.Question](t, request.Body)
	}
	return wire.Encode(request)
}

// survivesFalseFrames slips frames into the story. Whoever sends them, no member may panic, spin,
// stop unless it is removed, or fail to start again. If only clients do, the cluster must still serve.
func survivesFalseFrames(kinds []wire.Kind) func(*rapid.T) {
	places := map[wire.Kind][]int{}
	for at, kind := range kinds {
		places[kind] = append(places[kind], at)
	}
	often := slices.Compact(slices.Sorted(slices.Values(kinds)))
	return func(t *rapid.T) {
		kind := rapid.SampledFrom(often).Draw(t, "kind")
		due := rapid.SliceOfN(rapid.SampledFrom(places[kind]), 1, 3).Draw(t, "places")
		c, seen, trusted := newCluster(t), 0, false
		c.tap = func(p packet) {
			if seen++; slices.Contains(due, seen-1) {
				p = falsify(t, p)
				if trusted = trusted || p.from.Identity.Role != credentials.Client; p.to != "operator" {
					_ = c.deliver(p)
				}
			}
		}
		c.story()
		c.wantRunning()
		c.restart()
		c.caller.order(wire.Order{CreateTable: new("last")})
		if ending := c.caller.operate(wire.Put, "last", "v"); !trusted && ending.Status != retry.Done {
			t.Fatalf("a client has broken the cluster: %+v", ending)
		}
		c.wantRunning()
	}
}

func (c *cluster) wantRunning() {
	for _, p := range c.processes {
		if p.stopped != nil && !errors.Is(p.stopped, member.ErrRemoved) {
			c.t.Fatalf("%s has stopped: %v", p.self.Name, p.stopped)
		}
	}
}

func TestMembersSurviveFalseFrames(t *testing.T) { rapid.Check(t, survivesFalseFrames(truePackets(t))) }

func FuzzFrames(f *testing.F) {
	scramble.Seed(f)
	f.Fuzz(rapid.MakeFuzz(survivesFalseFrames(truePackets(f))))
}

func TestTheStoryHasEveryKindOfFrame(t *testing.T) {
	kinds := truePackets(t)
	for kind := range scramblers {
		if !slices.Contains(kinds, kind) {
			t.Errorf("it has no frame of kind %d", kind)
		}
	}
}

func TestFramesThatWouldPoisonALogOrAStoreAreDropped(t *testing.T) {
	m1, n2 := peer(credentials.Master, "m1", ""), peer(credentials.Node, "n2", "g2")
	open := func(session string) wire.Frame {
		return wire.Frame{Kind: wire.RequestKind, Body: wire.Encode(retry.Request{Kind: retry.Open, Shard: "s0", Call: retry.CallID{Session: retry.SessionID(session)}})}
	}
	stream := func(move takeover.Move) wire.Frame {
		return wire.Frame{Kind: wire.TakeoverKind, Body: wire.Encode(takeover.Message{Kind: takeover.Stream, From: "g2", To: "g1", Move: move})}
	}
	endless := wire.Tidings{Term: 1 << 60, Directory: &wire.Directory{Version: 99, Shards: 1 << 60}}
	c := newCluster(t)
	c.story()
	for name, bad := range map[string]packet{
		"a session that is not text": {client, "n1", open("operator+\xff/1").Append(nil)},
		"a huge session":             {client, "n1", open("operator+" + strings.Repeat("x", 1<<20)).Append(nil)},
		"a shard inside another":     {n2, "n1", stream(takeover.Move{Shard: "s0/t", Epoch: 1}).Append(nil)},
		"a group that is not text":   {n2, "n1", stream(takeover.Move{Shard: "s1", Epoch: 9, Source: "\xff"}).Append(nil)},
		"endless shards":             {m1, "n1", wire.Frame{Kind: wire.TidingsKind, Body: wire.Encode(endless)}.Append(nil)},
		"a huge address":             {n2, "m1", wire.Frame{Kind: wire.ReportKind, Body: wire.Encode(wire.Report{Address: strings.Repeat("x", 1<<20) + ":1"})}.Append(nil)},
	} {
		if c.deliver(bad) == nil {
			t.Errorf("%s was taken", name)
		}
	}
	c.wantRunning()
}
