package takeover

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/impl/core"
)

// These tests cover what exploration cannot see: durations, rates, large numbers and followers.

var theMove = Move{Shard: "s", Epoch: 2, Source: "a", Destination: "b", Backlog: 10}

// sendingGroup is the source of a move, with the test as its store and its destination.
type sendingGroup struct {
	*Group
	fx Effects
}

func startSending(config Config) *sendingGroup {
	g := &sendingGroup{Group: NewGroup("a", config, map[ShardID]Record{"s": {Phase: Sending, Move: theMove, Held: afterWrites(0)}})}
	g.Lead(&g.fx)
	return g
}

// writeAll is a writer of unlimited speed. It returns how many writes were admitted.
func (g *sendingGroup) writeAll(most int) (n int) {
	for ; n < most && g.AdmitWrite("s", &g.fx) == Admitted; n++ {
		g.ApplyWrite("s", nil, &g.fx)
	}
	return n
}

func (g *sendingGroup) hear(held uint64, pending bool) {
	g.Receive(Message{Kind: Progress, To: "a", Move: theMove, Held: afterWrites(held), Pending: pending}, &g.fx)
}

func (g *sendingGroup) sent(kind Kind) bool {
	return slices.ContainsFunc(slices.Concat(g.fx.Send, g.fx.Propose), func(m Message) bool { return m.Kind == kind })
}

func TestWritersThatOutrunTheStreamAreSlowedUntilItCatchesUp(t *testing.T) {
	g := startSending(DefaultConfig())
	written := g.writeAll(10_000)
	for round, held := 0, uint64(0); !g.sent(Fence); round++ {
		held = min(held+100, g.Record("s").Held.Sequence)
		g.hear(held, g.sent(Pend))
		if written += g.writeAll(1000); round > 250 {
			t.Fatalf("no fence after %d writes", written)
		}
	}
	if written < 19_000 || g.writeAll(1) != 0 {
		t.Errorf("%d writes got through; want about half the stream's rate, and none once the fence is proposed", written)
	}
}

func TestASilentDestinationDoesNotHoldWritersBack(t *testing.T) {
	config := DefaultConfig()
	config.MaxLog = 500
	g := startSending(config)
	g.writeAll(100)
	g.hear(20, false)
	if n := g.writeAll(1000); n != 10 {
		t.Errorf("%d writes were admitted after 20 were acknowledged, want 10", n)
	}
	g.Timeout("s", &g.fx)
	if n := g.writeAll(1000); n != 390 || !slices.Equal(g.fx.Wake, []ShardID{"s"}) {
		t.Errorf("%d writes were admitted and %v woken; want writes up to the log's limit", n, g.fx.Wake)
	}
}

func TestAFenceBehindTooManyWritesIsVoid(t *testing.T) {
	g := startSending(DefaultConfig())
	g.hear(0, true)
	fence := g.fx.Propose[0]
	for range theMove.Backlog + 1 { // admitted earlier, or by an earlier leader
		g.ApplyWrite("s", nil, &g.fx)
	}
	g.fx.Reset()
	if g.Apply(fence, &g.fx); g.Record("s").Phase != Sending || g.sent(Fence) {
		t.Fatalf("the source is %v", g.Record("s").Phase)
	}
	g.hear(1, true)
	if g.Apply(g.fx.Propose[0], &g.fx); g.Record("s").Phase != Fenced {
		t.Errorf("the source is %v after a second fence", g.Record("s").Phase)
	}
}

func TestTheWindowBoundsWhatIsHeldInMemory(t *testing.T) {
	g := startSending(DefaultConfig())
	for i := 0; i < len(g.fx.Loads) && i < 100; i++ {
		g.LoadedItems(g.fx.Loads[i], []Item{{Key: g.fx.Loads[i].From.Key + "k"}}, true, &g.fx)
	}
	if len(g.fx.Send) != DefaultConfig().Window {
		t.Errorf("%d batches are unacknowledged", len(g.fx.Send))
	}
}

func TestResendsBackOffUntilThereIsProgress(t *testing.T) {
	g := startSending(Config{Resend: core.Delays{Min: time.Second, Max: 5 * time.Second}})
	for range 4 {
		g.Timeout("s", &g.fx)
	}
	g.hear(0, false)
	var waits []float64
	for _, timer := range g.fx.Timers {
		waits = append(waits, timer.After.Seconds())
	}
	if diff := cmp.Diff([]float64{1, 2, 4, 5, 5, 1}, waits); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAFollowerCommitsWhatTheLeaderDoesAndNothingElse(t *testing.T) {
	effects := func(leads bool) (fx Effects) {
		fx.Recording = true
		g := NewGroup("a", DefaultConfig(), nil)
		if leads {
			g.Lead(&fx)
		}
		for _, m := range []Message{{Kind: Assign, Move: Move{Shard: "s", Epoch: 1}}, {Kind: Order, Move: theMove}, {Kind: Fence, Move: theMove, Sequence: 9}} {
			m.To = "a"
			g.Apply(m, &fx)
			g.ApplyWrite("s", []Item{{Key: "k"}}, &fx)
			g.Receive(m, &fx)
			g.Timeout("s", &fx)
		}
		return fx
	}
	leader := effects(true)
	want := Effects{Store: leader.Store}
	want.Recording, want.Committed = true, leader.Committed
	if diff := cmp.Diff(want, effects(false)); diff != "" || len(want.Committed) != 6 {
		t.Errorf("of %d committed steps (-want +got):\n%s", len(want.Committed), diff)
	}
}

func TestStrayMessagesAndRequestsCostNoMemory(t *testing.T) {
	g := startSending(DefaultConfig())
	for kind := range Refusal + 2 {
		g.Receive(Message{Kind: kind, To: "a", Move: Move{Shard: "other"}}, &g.fx)
	}
	if g.AdmitRead("other", &g.fx) != NotOwner || len(g.shards) != 1 {
		t.Errorf("the group has %d shards", len(g.shards))
	}
}

func TestMastersRefuseCommandsThatAreOutOfPlace(t *testing.T) {
	m := NewMasters(DefaultConfig(), []Placement{
		{Owner: "a", Settled: 1, Move: Move{Shard: "resting", Epoch: 1}},
		{Owner: "a", Settled: 1, Move: theMove},
		{Move: Move{Shard: "new", Epoch: 1, Destination: "a"}},
	})
	for c, want := range map[Command]error{
		{Shard: "s", Group: "a"}:                               ErrBadCommand,
		{Op: BeginMove, Shard: "resting"}:                      ErrBadCommand,
		{Op: BeginMove, Shard: "resting", Group: core.Masters}: ErrBadCommand,
		{Op: CreateShard, Shard: "s", Group: "b"}:              ErrShardExists,
		{Op: BeginMove, Shard: "none", Group: "b"}:             ErrNoShard,
		{Op: BeginMove, Shard: "s", Group: "c"}:                ErrMoving,
		{Op: BeginMove, Shard: "resting", Group: "a"}:          ErrAlreadyOwner,
		{Op: AbortMove, Shard: "resting", Epoch: 1}:            ErrNotMoving,
		{Op: AbortMove, Shard: "s", Epoch: 1}:                  ErrNotMoving,
		{Op: AbortMove, Shard: "new", Epoch: 1}:                ErrNotMoving,
		{Op: SettleMove, Shard: "s", Group: "a", Epoch: 1}:     ErrNotMoving,
	} {
		var fx MasterEffects
		if err := m.Apply(c, &fx); !errors.Is(err, want) || len(fx.Store) > 0 {
			t.Errorf("%+v gave %v, want %v", c, err, want)
		}
	}
}

func TestAWriteAllocatesNothing(t *testing.T) {
	g := NewGroup("a", DefaultConfig(), map[ShardID]Record{"s": {Phase: Serving, Held: afterWrites(0)}})
	var fx Effects
	g.Lead(&fx)
	items := []Item{{Key: "k"}}
	if n := testing.AllocsPerRun(100, func() {
		fx.Reset()
		g.AdmitWrite("s", &fx)
		g.ApplyWrite("s", items, &fx)
	}); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}
