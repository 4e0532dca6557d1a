package retry_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// leader drives a server whose proposals commit at once.
type leader struct {
	*testing.T
	*retry.Server
	store   store
	fx      retry.ServerEffects
	entries int
}

func newLeader(t *testing.T, config retry.ServerConfig) *leader {
	l := &leader{T: t, Server: retry.NewServer(config), store: store{}}
	l.Lead()
	return l
}

func (l *leader) commit() {
	for ; len(l.fx.Propose) > 0; l.fx.Propose = l.fx.Propose[1:] {
		if err := l.Apply(l.fx.Propose[0], l.store, &l.fx); err != nil {
			l.Fatal(err)
		}
		l.entries++
	}
}

func (l *leader) serve(r retry.Request) retry.Reply {
	l.Receive(r, &l.fx)
	l.commit()
	return l.fx.Send[len(l.fx.Send)-1]
}

func (l *leader) sweep() {
	l.Timeout("s", &l.fx)
	l.commit()
}

func (l *leader) wait() time.Duration { return l.fx.Timers[len(l.fx.Timers)-1].After }

func open(session retry.SessionID) retry.Request {
	return retry.Request{Kind: retry.Open, Shard: "s", Call: retry.CallID{Session: session}}
}

// mutation is of the first session to be opened.
func mutation(sequence, lowest uint64) retry.Request {
	return retry.Request{Kind: retry.Mutation, Shard: "s", Call: retry.CallID{Session: "c/1", Sequence: sequence}, Epoch: 1, Lowest: lowest, Body: []byte("k")}
}

func TestResultsAreKeptThroughManyWindows(t *testing.T) {
	l := newLeader(t, retry.DefaultServerConfig())
	l.serve(open("c/1"))
	for n := range uint64(5 * retry.Window) {
		lowest := n - min(n, retry.Window-1)
		equal(t, int(n)+1, len(l.serve(mutation(n, lowest)).Result))
		equal(t, int(lowest)+1, len(l.serve(mutation(lowest, lowest)).Result))
		if lowest > 0 {
			equal(t, retry.Expired, l.serve(mutation(lowest-1, lowest-1)).Status)
		}
	}
	equal(t, 5*retry.Window+1, len(l.serve(mutation(1<<60, 1<<60-1)).Result))
	equal(t, 5*retry.Window+2, len(l.serve(mutation(1<<60-1, 1<<60-1)).Result))
}

func TestASessionInUseOutlivesSweeps(t *testing.T) {
	l := newLeader(t, retry.DefaultServerConfig())
	l.serve(open("c/1"))
	equal(t, 10*time.Minute, l.wait())
	for _, use := range []retry.Request{open("c/1"), mutation(0, 0), mutation(0, 0), mutation(1, 1)} {
		l.sweep()
		equal(t, retry.Done, l.serve(use).Status)
	}
	l.sweep()
	equal(t, 10*time.Minute, l.wait())
	l.sweep()
	equal(t, 0, l.wait())
	equal(t, retry.Expired, l.serve(mutation(1, 1)).Status)
	equal(t, 2, l.serve(open("c/1")).Epoch)
	equal(t, retry.Expired, l.serve(mutation(1, 1)).Status)
}

func TestSweepsGoInBatchesAndLeaveOnlyTheCounter(t *testing.T) {
	l := newLeader(t, retry.ServerConfig{Lifetime: time.Hour, SweepBatch: 10})
	l.store["user"] = []byte("data")
	for i := range 95 {
		l.serve(open(retry.SessionID(fmt.Sprint(i, "/1"))))
	}
	l.sweep()
	equal(t, 95+10, l.entries)
	equal(t, 95+2, len(l.store))
	l.sweep()
	equal(t, 2, len(l.store))
	l.sweep()
	equal(t, 0, l.wait())
}

func TestAShardThatHasLeftIsNotSwept(t *testing.T) {
	l := newLeader(t, retry.DefaultServerConfig())
	l.Watch("s", &l.fx)
	l.Watch("s", &l.fx) // new sessions must not put the sweep off
	l.Timeout("s", &l.fx)
	equal(t, 2, len(l.fx.Timers))
	l.Redirect(l.fx.Propose[0], retry.NotOwner, nil, &l.fx)
	l.Timeout("s", &l.fx)
	equal(t, 0, l.wait())
	equal(t, 1, len(l.fx.Propose)+len(l.fx.Send))
}

// fenced is a shard that its group has ceased to serve.
type fenced struct{ store }

func (fenced) Write([]takeover.Item) bool { return false }

func TestAnEntryBehindTheFenceIsOnlyRedirected(t *testing.T) {
	l := newLeader(t, retry.DefaultServerConfig())
	l.serve(open("c/1"))
	l.serve(mutation(1, 1))
	l.sweep()
	l.fx.Recording = true
	equal(t, nil, l.Apply(retry.Request{Kind: retry.Sweep, Shard: "s", Limit: 1}, fenced{l.store}, &l.fx))
	equal(t, 0, len(l.fx.Committed))
	for _, r := range []retry.Request{open("c/1"), open("c/2"), mutation(0, 0), mutation(1, 1), mutation(2, 2)} {
		var fx retry.ServerEffects
		fx.Recording = true
		equal(t, nil, l.Apply(r, fenced{l.store}, &fx))
		equal(t, []retry.Reply{{Kind: r.Kind, Call: r.Call, Status: retry.NotOwner}}, fx.Send)
		equal(t, 0, len(fx.Committed))
	}
}

func TestReservedKeysCannotBeWritten(t *testing.T) {
	l := newLeader(t, retry.DefaultServerConfig())
	l.serve(open("c/1"))
	r := mutation(0, 0)
	r.Body = []byte("\x00retry/epoch")
	equal(t, retry.Refused, l.serve(r).Status)
	equal(t, 2, l.serve(open("c/2")).Epoch)
}

func TestMalformedRequestsAreDenied(t *testing.T) {
	unopened := mutation(0, 0)
	unopened.Epoch = 0
	for _, r := range []retry.Request{
		{}, {Kind: retry.Sweep, Call: retry.CallID{Session: "c/1"}}, open(""), open(retry.SessionID(strings.Repeat("x", 200))),
		unopened, mutation(0, 1), mutation(retry.Window, 0), mutation(0, 1<<64-1),
	} {
		l := newLeader(t, retry.DefaultServerConfig())
		if reply := l.serve(r); reply.Status != retry.Denied || len(reply.Result) == 0 || l.entries > 0 {
			t.Errorf("%+v got %+v", r, reply)
		}
	}
	if retry.NewServer(retry.ServerConfig{}).Apply(unopened, store{}, new(retry.ServerEffects)) == nil {
		t.Error("a malformed entry was applied")
	}
}

func TestRefusalsSayWhyAndWhereToGo(t *testing.T) {
	l, r := newLeader(t, retry.DefaultServerConfig()), open("c/1")
	l.Deny(r, []byte("revoked"), &l.fx)
	l.Located(r, nil, &l.fx)
	l.Follow(retry.Route{"b", "a"})
	l.Abandon(r, &l.fx)
	l.Receive(r, &l.fx)
	var got []string
	for _, reply := range l.fx.Send {
		got = append(got, fmt.Sprintf("%v %s%v", reply.Status, reply.Result, reply.Route))
	}
	equal(t, []string{"denied revoked[]", "not ready []", "not the leader [b a]", "not the leader [b a]"}, got)
}

func TestACorruptCounterGivesOutNoEpoch(t *testing.T) {
	l := newLeader(t, retry.DefaultServerConfig())
	if err := l.Apply(open("c/1"), store{"\x00retry/epoch": {1}}, &l.fx); err == nil || len(l.fx.Send) > 0 {
		t.Errorf("got %v and %v", err, l.fx.Send)
	}
}

func TestParkingIsBounded(t *testing.T) {
	l := newLeader(t, retry.ServerConfig{MaxParked: 1200})
	read := retry.Request{Kind: retry.Read, Shard: "s", Call: retry.CallID{Session: "c/2"}}
	for range 2 {
		l.fx.Reset()
		for _, r := range []retry.Request{mutation(0, 0), read, mutation(0, 0), mutation(1, 0)} {
			l.Park(r, &l.fx)
		}
		l.Wake("s", &l.fx)
		equal(t, []retry.Request{mutation(0, 0)}, l.fx.Propose)
		equal(t, []retry.Request{read}, l.fx.Queries)
		equal(t, []retry.Reply{{Kind: retry.Mutation, Call: mutation(1, 0).Call, Status: retry.NotReady}}, l.fx.Send)
	}
}

// A damaged record must stop the replica, or at least never be taken for a missing one.
func FuzzStoredRecord(f *testing.F) {
	const key = "\x00retry/session/c/1"
	good := []byte("\x00\x00\x00\x00\x00\x00\x00\x01" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00" + "\x00\x01\x00\x00\x00\x02ok")
	for i := range len(good) + 1 {
		f.Add(good[:i])
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		l := newLeader(t, retry.DefaultServerConfig())
		l.store[key] = append([]byte{}, stored...)
		err := l.Apply(open("c/1"), l.store, &l.fx)
		if cut := len(stored) < len(good) && len(stored) != 17 && bytes.HasPrefix(good, stored); cut && err == nil || len(l.store) > 1 {
			t.Fatalf("%q was accepted, or opened anew", stored)
		}
		if bytes.Equal(stored, good) {
			equal(t, "ok", string(l.serve(mutation(0, 0)).Result))
		}
	})
}

// frugal is a shard that allocates nothing.
type frugal struct {
	store
	items [2]takeover.Item
}

func (s *frugal) Run([]byte) retry.Change {
	s.items[0].Key = "k"
	return retry.Change{Items: s.items[:1]}
}

// roundTrips returns a function that takes one mutation through both cores.
func roundTrips(tb testing.TB) func() {
	client, _ := retry.NewClient("c", retry.DefaultClientConfig(), retry.Route{"m"})
	server, shard := retry.NewServer(retry.DefaultServerConfig()), &frugal{store: store{}}
	server.Lead()
	var near retry.ClientEffects
	var far retry.ServerEffects
	return func() {
		near.Reset()
		_, err := client.Start(retry.Call{Kind: retry.Mutation, Shard: retry.Masters}, &near)
		for i := 0; err == nil && len(near.Ended) == 0; i++ {
			far.Reset()
			server.Receive(near.Send[i], &far)
			err = server.Apply(far.Propose[0], shard, &far)
			client.Receive(far.Send[0], &near)
		}
		if err != nil || near.Ended[0].Outcome != retry.Applied {
			tb.Fatal(err, near.Ended)
		}
	}
}

func TestAMutationAllocatesOnlyItsSessionsKeyAndValue(t *testing.T) {
	equal(t, 2, testing.AllocsPerRun(100, roundTrips(t)))
}

func BenchmarkMutation(b *testing.B) {
	roundTrip := roundTrips(b)
	b.ReportAllocs()
	for b.Loop() {
		roundTrip()
	}
}
