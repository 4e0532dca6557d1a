package transport

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestFramesArriveInOrderAndInBatches(t *testing.T) {
	master, node := start(t, m1), start(t, n1)
	node.Learn("m1", master.Addr())
	const frames = 50_000
	frame := make([]byte, 100)
	for i := range uint32(frames) {
		binary.BigEndian.PutUint32(frame, i)
		node.Send("m1", frame)
	}
	for next := uint32(0); next < frames; {
		for _, frame := range master.await(Received).Frames {
			if got := binary.BigEndian.Uint32(frame); got != next {
				t.Fatalf("got frame %d, want %d", got, next)
			}
			next++
		}
	}
	if stats := master.Stats(); stats.FramesReceived != frames || stats.BatchesReceived >= frames {
		t.Errorf("got %+v", stats)
	}
}

func TestMembersLearnTheDialersAddress(t *testing.T) {
	master, node := start(t, m1), start(t, n1)
	if !strings.HasPrefix(master.Addr(), "127.0.0.1:") || master.Send("n1", nil) {
		t.Fatalf("listens on %s, or sends to an unknown name", master.Addr())
	}
	if peer := node.reach(master); peer.Name != "n1" || peer.Identity != n1 || !peer.Expiry.Equal(node.Credential().Expiry()) {
		t.Errorf("got %+v", peer)
	}
	if !master.Send("n1", []byte("back")) || node.await(Received).Peer.Identity != m1 {
		t.Error("no way back")
	}
}

func TestWildcardAnnouncementMeansTheDialingHost(t *testing.T) {
	master := start(t, m1)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	defer listener.Close()
	launch(t, Config{Credential: issue(n1), Advertise: "[::]:" + port}).reach(master)
	if got := master.Address("n1"); got != listener.Addr().String() {
		t.Errorf("got %s", got)
	}
}

func TestClientsGetTheirOwnNamesAndReplies(t *testing.T) {
	master := start(t, m1)
	namesake := app
	namesake.Name = "m1"
	names := map[string]bool{"m1": true}
	for range 2 {
		client := start(t, namesake)
		name := client.reach(master).Name
		if names[name] {
			t.Fatalf("the name %s is taken", name)
		}
		names[name] = true
		if !master.Send(name, []byte(name)) || string(client.await(Received).Frames[0]) != name {
			t.Fatal("no reply")
		}
		client.Close()
		if master.await(Closed).Peer.Name != name || master.Send(name, nil) {
			t.Error("the name outlived its connection")
		}
	}
}

func TestDeathIsNoticedWithoutSending(t *testing.T) {
	master, node, client := start(t, m1), start(t, n1), start(t, app)
	node.reach(master)
	client.reach(node)
	node.Close()
	for _, survivor := range []*process{master, client} {
		survivor.await(Closed)
		eventually(t, "the node refuses", func() bool { return errors.Is(survivor.await(Unreachable).Err, ErrRefused) })
	}
}

func TestFramesForAnUnreachableMemberAreDropped(t *testing.T) {
	master := start(t, m1)
	var up atomic.Bool
	client := launch(t, Config{Credential: issue(app), Dial: func(ctx context.Context, name, address string) (net.Conn, error) {
		if !up.Load() {
			return nil, errors.New("no route")
		}
		return dialTCP(ctx, name, address)
	}})
	client.call(master, "stale")
	if err := client.await(Unreachable).Err; errors.Is(err, ErrRefused) || errors.Is(err, ErrRejected) {
		t.Errorf("got %v", err)
	}
	up.Store(true)
	client.reach(master)
}

func TestANewAddressEndsTheDialToTheOld(t *testing.T) {
	mute := must(net.Listen("tcp", "127.0.0.1:0"))
	defer mute.Close()
	master := start(t, m1)
	client := launch(t, Config{Credential: issue(app), Limits: Limits{HandshakeTime: time.Hour}})
	client.Learn("m1", mute.Addr().String())
	client.Send("m1", []byte("kept"))
	defer must(mute.Accept()).Close()
	client.Learn("m1", master.Addr())
	if got := master.await(Received).Frames[0]; string(got) != "kept" {
		t.Errorf("got %q", got)
	}
}

func TestLargestFrames(t *testing.T) {
	master, node, client := start(t, m1), start(t, n1), start(t, app)
	caller := client.reach(master).Name
	node.reach(master)
	large := bytes.Repeat([]byte("0123456789abcdef"), MaxMemberFrame/16+1)
	for _, c := range []struct {
		from, to *process
		name     string
		limit    int
	}{{client, master, "m1", MaxClientFrame}, {node, master, "m1", MaxMemberFrame}, {master, client, caller, MaxMemberFrame}} {
		if c.from.Send(c.name, large[:c.limit+1]) || !c.from.Send(c.name, large[:c.limit]) {
			t.Fatalf("the limit for %s is not %d", c.name, c.limit)
		}
		if !bytes.Equal(c.to.await(Received).Frames[0], large[:c.limit]) {
			t.Errorf("a frame to %s changed", c.name)
		}
	}
}

func TestSilentPeersAreClosedOnBothSides(t *testing.T) {
	t.Parallel()
	var wire cable
	limits := Limits{Silence: 500 * time.Millisecond}
	master := launch(t, Config{Credential: issue(m1), Limits: limits})
	client := launch(t, Config{Credential: issue(app), Limits: limits, Dial: wire.dial})
	first := client.reach(master)
	time.Sleep(2 * limits.Silence)
	if client.reach(master).Conn != first.Conn {
		t.Error("an idle connection was closed")
	}
	wire.cut.Store(true)
	client.expect(Closed, ErrSilent)
	master.expect(Closed, ErrSilent)
}

func TestABlockedHandlerSlowsAMemberAndLosesNothing(t *testing.T) {
	t.Parallel()
	limits := Limits{Silence: 500 * time.Millisecond, MemberQueue: 1 << 20}
	master := launch(t, Config{Credential: issue(m1), Limits: limits})
	node := launch(t, Config{Credential: issue(n1), Limits: limits})
	node.reach(master)
	queued, frame := 0, make([]byte, 200<<10)
	for end := time.Now().Add(3 * limits.Silence); time.Now().Before(end); time.Sleep(time.Millisecond) {
		if node.Send("m1", frame) {
			queued++
		}
	}
	if queued*len(frame) > 3*memberWindow {
		t.Errorf("buffered %d frames", queued)
	}
	for queued > 0 {
		queued -= len(master.await(Received).Frames)
	}
}

func TestAClientThatDoesNotReadIsCutOff(t *testing.T) {
	t.Parallel()
	limits := Limits{Silence: 500 * time.Millisecond, ClientQueue: 1 << 20}
	master := launch(t, Config{Credential: issue(m1), Limits: limits})
	name := launch(t, Config{Credential: issue(app), Limits: limits}).reach(master).Name
	frame := make([]byte, 200<<10)
	eventually(t, "the client is cut off", func() bool { return !master.Send(name, frame) && master.Stats().CutOff > 0 })
	master.expect(Closed, ErrNotReading)
}

// BenchmarkEcho measures round trips of 256 bytes, with 256 under way.
func BenchmarkEcho(b *testing.B) {
	master, client := must(New(Config{Credential: issue(m1), Listen: ":0"})), start(b, app)
	defer master.Close()
	master.Start(func(event Event) {
		for _, frame := range event.Frames {
			master.Send(event.Peer.Name, frame)
		}
	})
	client.Learn("m1", master.Addr())
	frame, underWay := make([]byte, 256), 0
	b.ReportAllocs()
	for b.Loop() {
		client.Send("m1", frame)
		if underWay++; underWay == 256 {
			underWay -= len(client.await(Received).Frames)
		}
	}
}
