package caller_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/scramble"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// liar is a network on which every request gets a reply that is more or less true.
type liar struct {
	t       *rapid.T
	replies [][]byte
}

func (*liar) Learn(string, string) {}

func (l *liar) Send(_ string, bytes []byte) bool {
	frame, _ := wire.ParseFrame(bytes)
	request, err := wire.Decode[retry.Request](frame.Body)
	if err != nil {
		l.t.Fatalf("the client sent %q: %v", bytes, err)
	}
	route := retry.Route{"n1@n1:1"}
	reply := retry.Reply{Kind: request.Kind, From: request.To, Call: request.Call, Status: retry.Done, Epoch: 1, Route: route}
	switch request.Kind {
	case retry.Lookup:
		reply.Result = scramble.Encoded[wire.Table](l.t, wire.Encode(wire.Table{Schema: 1, Routes: []retry.Route{route}}))
	case retry.Read:
		reply.Result = scramble.Encoded[wire.Lookup](l.t, wire.Encode(wire.Lookup{Found: true}))
	case retry.Mutation:
		reply.Result = scramble.Encoded[wire.Refusal](l.t, wire.Encode(wire.Refuse(api.ErrMismatch, "no")))
	}
	l.replies = append(l.replies, wire.Frame{Kind: wire.ReplyKind, Body: scramble.Encoded[retry.Reply](l.t, wire.Encode(reply))}.Append(nil))
	return true
}

// survivesFalseReplies requires each call to end once, as done, not applied or unknown, and the
// recording to go on.
func survivesFalseReplies(t *rapid.T) {
	net, recorder := &liar{t: t}, histories.NewRecorder(io.Discard, histories.Header{})
	c, err := caller.New(caller.Env{
		ID: "operator+x", Masters: []api.Member{{Name: "m1"}}, Config: retry.DefaultClientConfig(), Net: net,
		Random: rand.New(rand.NewPCG(1, 1)), Recorder: recorder,
	})
	if err != nil {
		t.Fatal(err)
	}
	ends := map[wire.Verb]int{}
	for _, verb := range []wire.Verb{wire.Get, wire.Put, wire.CompareAndSet} {
		c.Operate(&wire.Operation{Verb: verb, Table: "t", Key: "k"}, func(_ []byte, err error) {
			if ends[verb]++; err != nil && errors.Is(err, api.ErrNotApplied) == errors.Is(err, api.ErrUnknown) {
				t.Fatalf("a call ended with %v", err)
			}
		})
	}
	for now := time.Duration(0); now < 8*time.Second; now += time.Second {
		replies := net.replies
		net.replies = nil
		c.Receive(c.Parse(replies...))
		c.Advance(now)
		c.Flush(now)
	}
	c.StopAll(context.Canceled)
	c.Flush(time.Minute)
	if ends[wire.Get] != 1 || ends[wire.Put] != 1 || ends[wire.CompareAndSet] != 1 || recorder.Err() != nil {
		t.Fatalf("the calls ended %v times, and the recorder has %v", ends, recorder.Err())
	}
}

func TestCallerSurvivesFalseReplies(t *testing.T) { rapid.Check(t, survivesFalseReplies) }

func FuzzReplies(f *testing.F) {
	scramble.Seed(f)
	f.Fuzz(rapid.MakeFuzz(survivesFalseReplies))
}
