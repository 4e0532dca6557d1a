package member

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/replica"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// requests drives the server core of retry.
type requests struct {
	Retry *retry.Server
	// Served counts the replies to clients, by status.
	Served [retry.NoAnswer]uint64

	fx          retry.ServerEffects
	retryTimers timers.Set[retry.ShardID]
	callers     map[retry.ClientID]Peer
	clients     map[string]retry.ClientID // by connection
	proposed    []retry.Request           // in the order of the log
	admitting   []retry.Request
	draining    bool
	hinted      *hint // nil if it is out of date
}

func (b *Base) startRequests() {
	b.Retry, b.fx.Recording = retry.NewServer(b.Tuning.Retry), b.Recording()
	b.callers, b.clients = map[retry.ClientID]Peer{}, map[string]retry.ClientID{}
}

// WithRetry gives the retry core an input, and carries out the effects.
func (b *Base) WithRetry(input func(*retry.ServerEffects)) {
	input(&b.fx)
	b.Note(ofRecordingClients(b.fx.Committed), ofRecordingClients(b.fx.Local))
	b.retryTimers.Update(b.fx.Timers, b.Now, b.Random)
	for i := range b.fx.Send {
		b.reply(&b.fx.Send[i])
	}
	b.admitting = append(append(b.admitting, b.fx.Propose...), b.fx.Queries...)
	if b.fx.Reset(); b.draining {
		return
	}
	b.draining = true // the role may come back here
	for i := 0; i < len(b.admitting); i++ {
		b.role.Admit(b.admitting[i])
	}
	clear(b.admitting)
	b.admitting, b.draining = b.admitting[:0], false
}

func (b *Base) reply(reply *retry.Reply) {
	name, _ := wire.SplitNodeID(reply.From)
	if caller, connected := b.callers[reply.Call.Session.Client()]; connected && name == b.Self.Name {
		b.Served[reply.Status]++
		Send(b, caller.Name, wire.ReplyKind, reply)
	}
}

// maxNames bounds the names in a request: its session's, its shard's and its addressee's.
const maxNames = 1024

// mayMake reports whether a request is of its sender's own session, under a name that a history can hold.
func mayMake(from Peer, r *retry.Request) bool {
	holder, _ := wire.SplitSession(r.Call.Session)
	return holder == from.Identity.Name && len(r.Call.Session)+len(r.Shard)+len(r.To) <= maxNames && utf8.ValidString(string(r.Call.Session))
}

func (b *Base) receiveRequest(from Peer, frame wire.Frame) error {
	if frame.Kind != wire.RequestKind {
		return ErrForbidden
	}
	request, err := wire.Decode[retry.Request](frame.Body)
	if err != nil {
		return err
	}
	if !mayMake(from, &request) {
		return ErrForbidden
	}
	if client := request.Call.Session.Client(); b.clients[from.Name] != client {
		b.forgetCaller(from.Name)
		b.callers[client], b.clients[from.Name] = from, client
	}
	if refusal := b.permit(from, &request); refusal != nil {
		b.Deny(request, refusal)
	} else {
		b.WithRetry(func(fx *retry.ServerEffects) { b.Retry.Receive(request, fx) })
	}
	return nil
}

func (b *Base) permit(from Peer, request *retry.Request) *wire.Refusal {
	if _, revoked := slices.BinarySearch(b.Directory.Revoked, from.Identity.Name); revoked {
		return wire.Refuse(api.ErrDenied, "the credential of %s has been revoked", from.Identity.Name)
	}
	return b.role.Permit(from, request)
}

func (b *Base) forgetCaller(connection string) {
	if client := b.clients[connection]; b.callers[client].Name == connection {
		delete(b.callers, client)
	}
	delete(b.clients, connection)
}

// Caller returns who made a request, if they are still connected.
func (b *Base) Caller(request *retry.Request) (Peer, bool) {
	caller, connected := b.callers[request.Call.Session.Client()]
	return caller, connected
}

// ProposeRequest puts a request in the log, or tells its client to try again.
func (b *Base) ProposeRequest(request retry.Request) {
	if err := Propose(b, wire.RequestKind, request); err != nil {
		b.TurnAway(request, err)
		return
	}
	request.Body = nil
	b.proposed = append(b.proposed, request)
}

// ApplyRequest carries out a committed request on the shard that it names.
func (b *Base) ApplyRequest(entry wire.Frame, shard func(retry.ShardID) retry.Shard) error {
	request, err := wire.Borrow[retry.Request](entry.Body)
	if err != nil {
		return err
	}
	if len(b.proposed) > 0 { // while it leads, every request in the log is this member's
		b.proposed = b.proposed[1:]
	}
	b.WithRetry(func(fx *retry.ServerEffects) { err = b.Retry.Apply(request, shard(request.Shard), fx) })
	return err
}

// Answer ends a request that changes nothing.
func Answer[T any](b *Base, request retry.Request, result T) {
	b.WithRetry(func(fx *retry.ServerEffects) { b.Retry.Answer(request, wire.Encode(result), fx) })
}

// Deny turns away a request that no retry would help.
func (b *Base) Deny(request retry.Request, why *wire.Refusal) {
	b.WithRetry(func(fx *retry.ServerEffects) { b.Retry.Deny(request, wire.Encode(why), fx) })
}

// Redirect tells a client to try again, elsewhere if there is a better route.
func (b *Base) Redirect(request retry.Request, why retry.Status, better retry.Route) {
	b.WithRetry(func(fx *retry.ServerEffects) { b.Retry.Redirect(request, why, better, fx) })
}

// TurnAway tells a client to try again: at the leader if that is the trouble, and otherwise here.
func (b *Base) TurnAway(request retry.Request, trouble error) {
	if errors.Is(trouble, replica.ErrNotLeader) || !b.Leading {
		b.Redirect(request, retry.NotLeader, nil)
	} else {
		b.Redirect(request, retry.NotReady, b.Route(b.Self.Group, b.Self.Name))
	}
}

// Refusal is the change of a mutation that is refused.
func Refusal(why *wire.Refusal) retry.Change {
	return retry.Change{Refused: true, Result: wire.Encode(why)}
}

func (b *Base) advanceRequests() {
	b.retryTimers.Fire(b.Now, func(shard retry.ShardID) {
		b.WithRetry(func(fx *retry.ServerEffects) { b.Retry.Timeout(shard, fx) })
	})
}

func (b *Base) abandonRequests() {
	b.Retry.Follow(nil)
	b.retryTimers.Clear()
	b.WithRetry(func(fx *retry.ServerEffects) {
		for _, request := range b.proposed {
			b.Retry.Abandon(request, fx)
		}
	})
	b.proposed, b.hinted = nil, nil
}

// hint is what clients are told of the leader: who it is, or else who it no longer seems to be.
type hint struct{ leader, silent string }

// followLeader keeps the hint for clients up to date.
func (b *Base) followLeader() {
	now := hint{b.Replica.Leader(), b.Replica.Silent()}
	if !b.Leading && (b.hinted == nil || now != *b.hinted) {
		b.hinted = new(now)
		b.Retry.Follow(b.routeFor(now))
	}
}

// routeFor steers clients away from a silent leader, where each attempt would cost them a time-out.
// Another member comes first, in case it is this one that is cut off. The silent one comes last, since
// a client knows of no master that is not in its route.
func (b *Base) routeFor(h hint) retry.Route {
	switch {
	case h.silent != "":
		route := b.Route(b.Self.Group, b.Self.Name)
		slices.Reverse(route)
		if at := slices.IndexFunc(route, func(id retry.NodeID) bool { name, _ := wire.SplitNodeID(id); return name == h.silent }); at >= 0 {
			route = slices.Concat(route[:at], route[at+1:], route[at:at+1])
		}
		return route
	case h.leader == "" || h.leader == b.Self.Name:
		return nil
	default:
		return b.Route(b.Self.Group, h.leader)
	}
}
