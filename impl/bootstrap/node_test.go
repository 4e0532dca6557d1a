package bootstrap

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var retry, deadline = Timer{Kind: RetryTimer}, Timer{Kind: DeadlineTimer}

// testNode is a node with the effects of its latest inputs.
type testNode struct {
	*Node
	fx Effects
}

func start(id NodeID, stored *Schema, alive ...NodeID) *testNode {
	n := new(testNode)
	n.Node = StartNode(id, 1, DefaultConfig(), stored, &n.fx)
	for _, peer := range alive {
		n.SetPeer(peer, Alive, &n.fx)
	}
	return n
}

// joiner has just learned that its target is version 5.
func joiner(alive ...NodeID) *testNode {
	n := start("n", nil, alive...)
	n.fx.Reset()
	n.Receive(Message{Kind: Target, From: MastersID, Incarnation: 1, Version: 5}, &n.fx)
	return n
}

// pulled empties the effects, and returns where their pulls went.
func (n *testNode) pulled() (sources []NodeID) {
	for _, m := range n.fx.Send {
		if m.Kind == Pull {
			sources = append(sources, m.To)
		}
	}
	n.fx.Reset()
	return sources
}

// wait returns how long the effects leave a timer set for.
func (n *testNode) wait(id Timer) (after time.Duration) {
	for _, timer := range n.fx.Timers {
		if timer.ID == id {
			after = timer.After
		}
	}
	return after
}

// round refuses each pull until the node waits, and returns the sources in order.
func (n *testNode) round() (sources []NodeID) {
	for next := n.pulled(); len(next) > 0; next = n.pulled() {
		sources = append(sources, next...)
		n.Receive(Message{Kind: Lacking, From: next[0]}, &n.fx)
	}
	return sources
}

func (n *testNode) install(u Update) {
	n.Receive(Message{Kind: Transfer, From: MastersID, Update: u}, &n.fx)
	n.Saved(&n.fx)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

func create(name string) Change { return Change{Table: Table{Name: name}} }

func TestPullsRotateAmongLivePeersAndThenTheMasters(t *testing.T) {
	n := start("n", &Schema{}, "a", "b", "c", "d", "e", "f", "n", MastersID)
	n.SetPeer("b", Departed, &n.fx)
	n.SetPeer("f", Down, &n.fx)
	n.CatchUp(1, &n.fx)
	n.round()
	asked := map[NodeID]int{}
	for range 4 {
		n.Timeout(retry, &n.fx)
		sources := n.round()
		equal(t, "the end of a round", sources[2:], []NodeID{MastersID})
		asked[sources[0]]++
		asked[sources[1]]++
	}
	equal(t, "pulls for each peer", asked, map[NodeID]int{"a": 2, "c": 2, "d": 2, "e": 2})
}

func TestNodesStartWithDifferentPeers(t *testing.T) {
	first := map[NodeID]bool{}
	for i := range 30 {
		n := start(NodeID(fmt.Sprint("n", i)), &Schema{}, "a", "b", "c")
		n.CatchUp(1, &n.fx)
		first[n.pulled()[0]] = true
	}
	equal(t, "peers asked first", len(first), 3)
}

func TestRetriesBackOffUntilAPeerComesAlive(t *testing.T) {
	n := start("n", nil)
	n.Timeout(retry, &n.fx)
	equal(t, "the second wait for a target", n.wait(retry), 200*time.Millisecond)
	n.Receive(Message{Kind: Target, From: MastersID, Incarnation: 1, Version: 5}, &n.fx)
	var waits []time.Duration
	for range 7 {
		waits = append(waits, n.wait(retry)/time.Millisecond)
		n.round()
		n.Timeout(retry, &n.fx)
	}
	equal(t, "waits in milliseconds", waits, []time.Duration{100, 200, 400, 800, 1600, 2000, 2000})
	n.round()
	n.SetPeer("a", Down, &n.fx)
	equal(t, "pulls for a peer that is down", n.pulled(), nil)
	n.SetPeer("a", Alive, &n.fx)
	equal(t, "the wait", n.wait(retry), 100*time.Millisecond)
	equal(t, "pulls", n.pulled(), []NodeID{"a"})
	n.SetPeer("a", Departed, &n.fx)
	equal(t, "pulls once it has left", n.pulled(), []NodeID{MastersID})
}

func TestUnansweredPullsStayUnderTheCap(t *testing.T) {
	n := joiner("a", "b", "c", "d", "e")
	for range 100 {
		n.Timeout(retry, &n.fx)
	}
	n.SetPeer("f", Alive, &n.fx)
	masters := Timer{Kind: PullTimer, Source: MastersID}
	equal(t, "the time-out", n.wait(masters), 5*time.Second)
	equal(t, "pulls", len(n.pulled()), 3)
	n.Timeout(masters, &n.fx)
	n.Timeout(retry, &n.fx)
	n.Timeout(retry, &n.fx)
	equal(t, "pulls after one time-out", len(n.pulled()), 1)
}

func TestJoinerExitsWithTheReason(t *testing.T) {
	n := start("n", nil)
	equal(t, "the deadline", n.wait(deadline), 2*time.Minute)
	n.Timeout(deadline, &n.fx)
	wantError(t, n.fx.Exit, ErrNoTarget)

	n = joiner("a")
	n.SetPeer("b", Down, &n.fx)
	n.SetPeer("c", Down, &n.fx)
	n.SetPeer("c", Departed, &n.fx)
	n.Timeout(deadline, &n.fx)
	wantError(t, n.fx.Exit, ErrNoSchema)
	if want := "within 2m0s: version 5 is needed, and 1 of 2 known peers are alive"; !strings.HasSuffix(n.fx.Exit.Error(), want) {
		t.Errorf("the reason is %q", n.fx.Exit)
	}

	n.fx.Reset()
	n.fx.Recording = true
	n.SetPeer("d", Alive, &n.fx)
	n.Timeout(retry, &n.fx)
	n.Timeout(deadline, &n.fx)
	n.install(Update{To: 5})
	equal(t, "effects after the exit", len(n.fx.Send)+len(n.fx.Timers)+len(n.fx.Local), 0)
}

func TestDeadlineSparesAJoinerThatIsSaving(t *testing.T) {
	n := joiner()
	n.Receive(Message{Kind: Transfer, From: MastersID, Update: Update{To: 5}}, &n.fx)
	n.Timeout(deadline, &n.fx)
	n.Saved(&n.fx)
	if n.fx.Exit != nil || !n.Serving() {
		t.Errorf("the node exits with %v, or does not serve", n.fx.Exit)
	}
}

func TestMadeUpVersionHoldsNothingUp(t *testing.T) {
	n := start("n", &Schema{Version: 1})
	n.fx.Recording = true
	_, err := n.Lookup("a", math.MaxUint64, &n.fx)
	wantError(t, err, ErrNotReady)
	equal(t, "the recorded version", n.fx.Local[0].Args[0].Number, math.MaxUint32)
	n.Timeout(retry, &n.fx)
	n.install(Update{From: 1, To: 2, Changes: []Change{create("a")}})
	equal(t, "the wait after a step forward", n.wait(retry), 100*time.Millisecond)
	_, err = n.Lookup("a", 2, &n.fx)
	wantError(t, err, nil)

	n.Timeout(deadline, &n.fx)
	wantError(t, n.fx.Exit, nil)
	n.fx.Reset()
	n.Timeout(retry, &n.fx)
	equal(t, "pulls after the deadline", n.pulled(), nil)
}

func TestRequestsDoNotHurryPulls(t *testing.T) {
	n := start("n", &Schema{Version: 1}, "a", "b")
	for need := range Version(100) {
		n.CatchUp(need, &n.fx)
	}
	equal(t, "pulls", len(n.pulled()), 1)
}

func TestUnfitMessagesAreIgnored(t *testing.T) {
	for name, u := range map[string]Update{
		"no newer":        {To: 3},
		"after a gap":     {From: 4, To: 5, Changes: []Change{create("a")}},
		"too few changes": {From: 3, To: 5, Changes: []Change{create("a")}},
	} {
		n := start("n", &Schema{Version: 3})
		n.CatchUp(5, &n.fx)
		n.install(u)
		equal(t, name, n.Version(), 3)
	}
	n := start("n", nil)
	n.Receive(Message{Kind: Target, From: "a", Incarnation: 1}, &n.fx)
	n.Receive(Message{Kind: 99}, &n.fx)
	equal(t, "pulls after a target from a peer", n.pulled(), nil)

	n = start("n", &Schema{}, "a")
	n.CatchUp(1, &n.fx)
	n.fx.Reset()
	n.Receive(Message{Kind: Lacking, From: "b", Update: Update{To: 1}}, &n.fx)
	if n.fx.Save != nil || len(n.pulled()) > 0 {
		t.Error("a refusal that nobody waits for has an effect")
	}
}

func TestNodeServesPullsUnderItsCap(t *testing.T) {
	n := start("n", &Schema{Version: 3})
	answer := func(from NodeID, need Version) Kind {
		n.fx.Reset()
		n.Receive(Message{Kind: Pull, From: from, To: "n", Version: need}, &n.fx)
		return append(n.fx.Send, n.fx.Transfers...)[0].Kind
	}
	equal(t, "a pull of a later version", answer("p0", 4), Lacking)
	equal(t, "the first pull", answer("p0", 3), Transfer)
	equal(t, "the same again", answer("p0", 3), Busy)
	for i := 1; i < 8; i++ {
		equal(t, "a pull under the cap", answer(NodeID(fmt.Sprint("p", i)), 3), Transfer)
	}
	equal(t, "a pull over the cap", answer("late", 3), Busy)
	n.Transferred("p3", &n.fx)
	equal(t, "a pull once there is room", answer("late", 3), Transfer)

	n = start("n", nil)
	equal(t, "a joiner's answer", answer("p0", 0), Lacking)
}

func TestNoPullIsMadeDuringASaveAndTheNextStartsWithAPeer(t *testing.T) {
	n := start("n", &Schema{}, "a")
	n.CatchUp(1, &n.fx)
	n.Receive(Message{Kind: Transfer, From: "a", Update: Update{To: 1}}, &n.fx)
	n.Timeout(retry, &n.fx)
	equal(t, "pulls", n.pulled(), []NodeID{"a"})
	n.Saved(&n.fx)
	n.CatchUp(2, &n.fx)
	equal(t, "pulls", n.pulled(), []NodeID{"a"})
}
