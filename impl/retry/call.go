package retry

import "github.com/handoff-protocols/handoff/impl/core"

// call is an open call. The zero value is a free place in a session.
type call struct {
	kind   Kind
	body   []byte
	lowest uint64
	// inDoubt says that a mutation has been sent. From then on, only its result says what became of it.
	inDoubt bool

	awaited Kind   // the kind of the latest request, or none during a back-off
	asked   NodeID // where that request went
	astray  bool   // the next attempt asks the masters for the route

	setback          Status `explore:"ignore"` // it is only reported
	timeout, backoff core.Backoff
}

// turn is the handling of one input for one open call.
type turn struct {
	*call
	id      CallID
	session *session
	client  *Client
	fx      *ClientEffects
}

func (c *Client) turn(id CallID, fx *ClientEffects) (t turn, open bool) {
	s := c.sessions[id.Session]
	if s == nil || id.Sequence < s.lowest || id.Sequence >= s.next {
		return turn{}, false
	}
	t = turn{s.call(id.Sequence), id, s, c, fx}
	return t, t.kind != 0
}

// attempt sends the next request that the call needs: for its route, for its session, or its own.
func (t turn) attempt() {
	r := Request{Kind: t.kind, Shard: t.session.shard, Call: t.id}
	switch {
	case t.astray || t.client.routes[r.Shard] == nil:
		r.Kind, t.astray = Locate, false
	case t.kind == Mutation && t.session.epoch == 0:
		r.Kind = Open
		t.local("SendOpen")
	default:
		if r.Body = t.body; t.kind == Mutation {
			r.Epoch, r.Lowest, t.inDoubt = t.session.epoch, t.lowest, true
		}
		t.local("Send", number(t.id))
	}
	t.awaited = r.Kind
	r.To = t.client.routes[t.addressee()].leader()
	t.asked, t.fx.Send = r.To, append(t.fx.Send, r)
	t.fx.SetTimer(TimerID{Call: t.id}, t.timeout.Next(t.client.config.Timeout))
}

// classify acts on a reply, which may answer any attempt.
func (t turn) classify(reply Reply) {
	switch {
	case reply.Kind == t.kind && (reply.Status == Done || reply.Status == Refused):
		t.session.fresh = t.session.fresh || t.kind == Mutation
		t.end("HearResult", reply.Status.outcome(), reply.Status, reply.Result)
	case reply.Status == Expired:
		t.client.retire(t.session, t.fx)
		t.giveUp("HearError", reply.Status, nil)
	case reply.Status == Denied:
		t.giveUp("HearError", reply.Status, reply.Result)
	case reply.Status == Done:
		t.proceed(reply)
	case reply.Kind == t.awaited && reply.From == t.asked:
		t.backOff(reply)
	}
}

func (s Status) outcome() Outcome {
	if s == Done {
		return Applied
	}
	return NotApplied
}

// proceed takes the session or the route that the call lacked, and goes on at once.
func (t turn) proceed(reply Reply) {
	if reply.Kind == Open && t.session.epoch == 0 {
		t.local("HearOpened", epoch(reply.Epoch))
		t.session.epoch, t.session.fresh = reply.Epoch, true
	}
	if reply.Kind == t.awaited {
		t.client.Learn(t.session.shard, reply.Route)
		t.timeout.Reset()
		t.attempt()
	}
}

func (t turn) backOff(reply Reply) {
	if reply.Kind == t.kind && reply.Status != NoAnswer {
		t.local("BackOff", number(t.id))
	}
	t.reroute(reply)
	t.awaited, t.asked = 0, ""
	t.timeout.Reset()
	t.fx.SetTimer(TimerID{Call: t.id}, t.backoff.Next(t.client.config.Backoff))
}

// giveUp ends a call that has no result.
func (t turn) giveUp(action string, status Status, reason []byte) {
	if t.inDoubt {
		t.end(action, Unknown, status, reason)
	} else {
		t.end(action, NotApplied, status, reason)
	}
}

func (t turn) end(action string, o Outcome, status Status, result []byte) {
	t.local(action, number(t.id), outcome(o, status))
	t.fx.Ended = append(t.fx.Ended, Ending{t.id, o, status, result})
	t.fx.StopTimer(TimerID{Call: t.id})
	t.client.free(t)
}
