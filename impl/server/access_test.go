package server_test

import (
	"errors"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/transport"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/server"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// raw is a connection that sends what the client package never would.
type raw struct {
	*embedded
	endpoint *transport.Endpoint
	replies  chan retry.Reply
}

func (e *embedded) raw(name string) raw {
	credential, err := e.Folder.Credential(name)
	e.check(err)
	r := raw{embedded: e, replies: make(chan retry.Reply, 100)}
	r.endpoint, err = transport.New(transport.Config{Credential: credential})
	e.check(err)
	e.Cleanup(r.endpoint.Close)
	for _, m := range e.Folder.Members {
		r.endpoint.Learn(m.Name, m.Address)
	}
	r.endpoint.Start(func(event transport.Event) {
		for _, bytes := range event.Frames {
			if frame, _ := wire.ParseFrame(bytes); frame.Kind == wire.ReplyKind {
				reply, _ := wire.Decode[retry.Reply](frame.Body)
				r.replies <- reply
			}
		}
	})
	return r
}

func send[M any](r raw, to string, kind wire.Kind, message M) {
	r.endpoint.Send(to, wire.Frame{Kind: kind, Body: wire.Encode(message)}.Append(nil))
}

// call returns the next reply, which comes after all that was sent to that member has been handled.
func (r raw) call(to string, request retry.Request) retry.Reply {
	request.To = retry.NodeID(to + "@")
	send(r, to, wire.RequestKind, request)
	select {
	case reply := <-r.replies:
		return reply
	case <-r.ctx.Done():
		r.Fatal("there was no reply")
		return retry.Reply{}
	}
}

// The messages with which the masters would take s0 from its owner, or remove a node.
func sendAsMasters(r raw) {
	move := takeover.Move{Shard: "s0", Epoch: 9, Source: "g1", Destination: "g2"}
	for _, from := range []string{api.Masters, "g2"} {
		send(r, "n1", wire.TakeoverKind, takeover.Message{Kind: takeover.Order, From: core.GroupID(from), To: "g1", Move: move})
	}
	send(r, "n1", wire.RegistrationKind, registration.Message{
		Kind: registration.View, Node: registration.NodeID{Name: "n1", Incarnation: 1}, Standing: registration.Removed,
	})
	removed := wire.Directory{Version: 99, Members: []wire.Listing{{Member: api.Member{Name: "n1"}, Removed: true}}}
	send(r, "n1", wire.TidingsKind, wire.Tidings{Term: 1 << 60, Version: 99, Directory: &removed})
}

func (e *embedded) wantUndisturbed() {
	e.Helper()
	time.Sleep(300 * time.Millisecond) // time for a forged order to take effect, were it obeyed
	_, err := e.admin.Move(e.ctx, "s0", "g2")
	e.check(err)
	status := e.await(func(s api.Status) bool { return s.Shards[0].Owner == "g2" })
	if len(status.Draining) > 0 {
		e.Errorf("got %+v", status)
	}
}

func TestAClientCannotActAsAnyoneElse(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{})
	r, own := e.raw(folder.Client), retry.CallID{Session: "client:x/1"}
	sendAsMasters(r)
	send(r, "n1", wire.RaftKind, []byte("anything"))

	open := retry.Request{Kind: retry.Open, Shard: retry.Masters, Call: retry.CallID{Session: "admin:x/1"}, To: "m1@"}
	send(r, "m1", wire.RequestKind, open)
	open.Call = own
	opened := r.call("m1", open)
	if opened.Call != own || opened.Status != retry.Done {
		t.Fatalf("an administrator's session was opened, or the client's own was not: %+v", opened)
	}

	drain := wire.Order{Drain: &wire.Drain{Group: "g1"}}
	mutation := retry.Request{Kind: retry.Mutation, Shard: retry.Masters, Call: own, Epoch: opened.Epoch, Body: wire.Encode(drain)}
	if reply := r.call("m1", mutation); !errors.Is(wire.ParseRefusal(reply.Result), api.ErrDenied) {
		t.Errorf("an administrator's order gave %+v", reply)
	}
	drain.CreateTable = new("cover")
	mutation.Body = wire.Encode(drain)
	r.call("m1", mutation)
	e.wantUndisturbed()
}

func TestARevokedClientIsShutOutEverywhere(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{})
	e.check(errors.Join(e.table("t").Put(e.ctx, "k", nil), e.Folder.IssueClient("billing")))
	billing := e.connect("billing")
	secret, err := billing.Export(e.ctx, 0)
	e.check(err)
	config, err := client.Import(secret)
	e.check(err)
	job, err := client.New(config)
	e.check(err)
	defer job.Close()
	_, err = billing.Table("t").Get(e.ctx, "k") // from now on it needs no master
	e.check(errors.Join(err, e.admin.Revoke(e.ctx, "billing")))

	for err == nil {
		_, err = billing.Table("t").Get(e.ctx, "k")
	}
	_, exportedErr := job.Schema(e.ctx)
	if !errors.Is(err, api.ErrDenied) || !errors.Is(exportedErr, api.ErrDenied) {
		t.Errorf("a node gave %v, and the masters %v", err, exportedErr)
	}
	e.check(e.connect(folder.Client).Table("t").Put(e.ctx, "k", nil))
}

func TestANodeCannotActAsTheMasters(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{})
	sendAsMasters(e.raw("n2"))
	e.wantUndisturbed()
}

func TestMalformedRequestsAreDenied(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{})
	e.table("t")
	r := e.raw(folder.Client)
	elsewhere := wire.Operation{Verb: wire.Get, Table: "t", Key: "a"}
	for wire.ShardOf("t", elsewhere.Key, small.Shards) == 0 {
		elsewhere.Key += "a"
	}
	for name, request := range map[string]retry.Request{
		"garbage":             {Kind: retry.Read, Body: []byte{0xff}},
		"a write as a read":   {Kind: retry.Read, Body: wire.Encode(wire.Operation{Verb: wire.Put, Table: "t", Key: "k"})},
		"another shard's key": {Kind: retry.Read, Body: wire.Encode(elsewhere)},
		"a sweep":             {Kind: retry.Sweep},
		"an export":           {Kind: retry.Export},
	} {
		request.Shard, request.Call.Session = "s0", "client:x/1"
		if reply := r.call("n1", request); reply.Status != retry.Denied {
			t.Errorf("%s gave %+v", name, reply)
		}
	}
}
