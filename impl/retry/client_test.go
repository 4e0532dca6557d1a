package retry_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/impl/retry"
)

// caller drives a client by hand. Its effects pile up.
type caller struct {
	*testing.T
	*retry.Client
	fx retry.ClientEffects
}

func newCaller(t *testing.T, config retry.ClientConfig) *caller {
	client, err := retry.NewClient("c", config, retry.Route{"m1", "m2"})
	if err != nil {
		t.Fatal(err)
	}
	client.Learn("s", retry.Route{"a", "b", "c"})
	return &caller{T: t, Client: client}
}

func (c *caller) start(kind retry.Kind, shard retry.ShardID) retry.CallID {
	id, err := c.Start(retry.Call{Kind: kind, Shard: shard}, &c.fx)
	if err != nil {
		c.Fatal(err)
	}
	return id
}

func (c *caller) sent() retry.Request { return c.fx.Send[len(c.fx.Send)-1] }

func (c *caller) wait() time.Duration { return c.fx.Timers[len(c.fx.Timers)-1].After }

func (c *caller) answer(r retry.Request, status retry.Status, route ...retry.NodeID) {
	c.Receive(retry.Reply{Kind: r.Kind, From: r.To, Call: r.Call, Status: status, Epoch: 1, Route: route}, &c.fx)
}

func (c *caller) timeOut(id retry.CallID) { c.Timeout(retry.TimerID{Call: id}, &c.fx) }

func (c *caller) mutate() retry.CallID {
	id := c.start(retry.Mutation, "s")
	for len(c.fx.Ended) == 0 || c.fx.Ended[len(c.fx.Ended)-1].Call != id {
		c.answer(c.sent(), retry.Done)
	}
	return id
}

func (c *caller) wantPath(want string) {
	c.Helper()
	var path []string
	for _, r := range c.fx.Send {
		path = append(path, r.Kind.String()+"@"+string(r.To))
	}
	equal(c.T, want, strings.Join(path, " "))
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWaitsDoubleUpToTheirCaps(t *testing.T) {
	config := retry.DefaultClientConfig()
	config.Backoff.Min, config.Backoff.Max, config.Timeout.Min, config.Timeout.Max = 1, 4, 100, 200
	c := newCaller(t, config)
	id := c.start(retry.Export, retry.Masters)
	var waits []time.Duration
	for range 3 {
		waits = append(waits, c.wait())
		c.timeOut(id)
	}
	for range 4 {
		c.answer(c.sent(), retry.NotLeader)
		waits = append(waits, c.wait())
		c.timeOut(id)
	}
	equal(t, []time.Duration{100, 200, 200, 1, 2, 4, 4, 100}, append(waits, c.wait()))
	c.Stop(id, &c.fx)
	equal(t, []retry.Ending{{Call: id, Outcome: retry.NotApplied, Status: retry.NotLeader}}, c.fx.Ended)
	equal(t, 0, c.wait())
}

func TestEveryReplicaIsTriedAndThenTheMasters(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	id := c.start(retry.Read, "s")
	for range 7 {
		c.timeOut(id)
	}
	c.answer(c.sent(), retry.Done, "x")
	c.wantPath("read@a read@b read@c locate@m1 read@a read@b read@c locate@m2 read@x")
}

func TestHintsAreFollowed(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	id := c.start(retry.Read, "s")
	c.answer(c.sent(), retry.NotLeader, "c", "a", "b")
	c.timeOut(id)
	c.answer(c.sent(), retry.NotOwner, "x", "y", "z")
	c.timeOut(id)
	c.Undelivered(c.sent(), &c.fx)
	equal(t, 8*time.Millisecond, c.wait())
	c.timeOut(id)
	c.answer(c.sent(), retry.NotOwner)
	c.timeOut(id)
	c.wantPath("read@a read@c read@x read@y locate@m1")
}

func TestCallsThatFailTogetherMoveOnOnce(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	first, second := c.start(retry.Read, "s"), c.start(retry.Read, "s")
	c.timeOut(first)
	c.timeOut(second)
	c.answer(c.fx.Send[0], retry.NotLeader, "stale")
	c.start(retry.Read, "s")
	c.wantPath("read@a read@a read@b read@b read@b")
}

func TestLateInputsDoNotTouchTheCallThatHasTheirPlace(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	first := c.mutate()
	old := c.sent()
	for range retry.Window - 1 {
		c.mutate()
	}
	c.start(retry.Mutation, "s")
	future := c.sent()
	future.Call.Sequence += retry.Window
	c.fx.Reset()
	c.answer(old, retry.Done)
	c.answer(future, retry.Done)
	c.timeOut(first)
	c.Stop(first, &c.fx)
	c.Timeout(retry.TimerID{Call: retry.CallID{Session: "c/9"}, Idle: true}, &c.fx)
	equal(t, 0, len(c.fx.Ended)+len(c.fx.Send)+len(c.fx.Timers))
}

func TestAMutationForNoShardIsNotApplied(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	id := c.start(retry.Mutation, "missing")
	c.answer(c.sent(), retry.Denied)
	c.wantPath("locate@m1")
	equal(t, []retry.Ending{{Call: id, Outcome: retry.NotApplied, Status: retry.Denied}}, c.fx.Ended)
}

func TestASlowCallHoldsUpNoOther(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	slow := c.start(retry.Read, "s")
	perSession := map[retry.SessionID]int{}
	for range 100 {
		perSession[c.mutate().Session]++
	}
	equal(t, map[retry.SessionID]int{"c/1": retry.Window - 1, "c/2": 101 - retry.Window}, perSession)
	c.Stop(slow, &c.fx)
	equal(t, retry.CallID{Session: "c/1", Sequence: retry.Window}, c.mutate())
	equal(t, retry.Window, c.sent().Lowest)
}

func TestAnIdleSessionIsRetiredAndForgotten(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	idle := retry.TimerID{Call: retry.CallID{Session: "c/1"}, Idle: true}
	for range 3 {
		equal(t, "c/1", c.mutate().Session)
		c.Timeout(idle, &c.fx)
		equal(t, time.Minute, c.wait())
	}
	open := c.start(retry.Read, "s")
	c.Timeout(idle, &c.fx)
	equal(t, 1, retry.Footprint(c.Client))
	c.Stop(open, &c.fx)
	equal(t, 0, retry.Footprint(c.Client))

	c.fx.Reset()
	c.Stop(c.start(retry.Read, "s"), &c.fx)
	equal(t, time.Minute, c.fx.Timers[0].After)
	c.Timeout(c.fx.Timers[0].ID, &c.fx)
	equal(t, 0, retry.Footprint(c.Client))
}

func TestAnExpiredSessionIsReplaced(t *testing.T) {
	c := newCaller(t, retry.DefaultClientConfig())
	c.mutate()
	id := c.start(retry.Mutation, "s")
	c.answer(c.sent(), retry.Expired)
	equal(t, retry.Ending{Call: id, Outcome: retry.Unknown, Status: retry.Expired}, c.fx.Ended[1])
	equal(t, "c/2", c.mutate().Session)
}

func TestTheClientsLimits(t *testing.T) {
	config := retry.DefaultClientConfig()
	config.MaxCalls = 1
	c := newCaller(t, config)
	id := c.start(retry.Read, "s")
	if _, err := c.Start(retry.Call{Kind: retry.Read}, &c.fx); !errors.Is(err, retry.ErrTooManyCalls) {
		t.Errorf("a call past the limit gave %v", err)
	}
	c.Stop(id, &c.fx)
	c.Stop(id, &c.fx)
	if _, err := c.Start(retry.Call{Kind: retry.Sweep}, &c.fx); err == nil {
		t.Error("a caller could start a sweep")
	}
	c.start(retry.Read, "s")
	equal(t, 1, len(c.fx.Ended))
}

func TestBadClientsAreRefused(t *testing.T) {
	good, masters := retry.DefaultClientConfig(), retry.Route{"m"}
	refusal := func(_ *retry.Client, err error) error { return err }
	for cause, err := range map[string]error{
		"not 0":   refusal(retry.NewClient("", good, masters)),
		"not 101": refusal(retry.NewClient(retry.ClientID(strings.Repeat("x", 101)), good, masters)),
		"window":  refusal(retry.NewClient("c", retry.ClientConfig{Window: retry.Window + 1}, masters)),
		"master":  refusal(retry.NewClient("c", good, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}
