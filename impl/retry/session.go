package retry

import (
	"slices"
	"strconv"
)

// session is a client's side of a session. Calls of every kind take their numbers from one, but it
// is opened at the server only when a mutation needs it.
type session struct {
	id    SessionID
	shard ShardID
	epoch uint64 // zero until it is open; it never changes after that

	lowest, next uint64 // the lowest unfinished call, and the one to start next
	calls        [Window]call

	fresh   bool // the server has used it since its timer last fired
	retired bool // it takes no more calls, and goes when its last one ends
}

func (s *session) call(sequence uint64) *call { return &s.calls[sequence%Window] }

func (s *session) timer() TimerID { return TimerID{Call: CallID{Session: s.id}, Idle: true} }

func (c *Client) hasRoom(s *session) bool {
	return !s.retired && s.next-s.lowest < uint64(c.config.Window)
}

// place gives a call its identity. A slow call holds up no other, since a full session is passed over.
func (c *Client) place(request Call, fx *ClientEffects) turn {
	if len(c.roomy[request.Shard]) == 0 {
		c.addSession(request.Shard, fx)
	}
	roomy := c.roomy[request.Shard]
	s := roomy[len(roomy)-1]
	t := turn{s.call(s.next), CallID{s.id, s.next}, s, c, fx}
	*t.call = call{kind: request.Kind, body: request.Body, lowest: s.lowest, setback: NoAnswer}
	s.next++
	c.open++
	if !c.hasRoom(s) {
		c.roomy[s.shard] = roomy[:len(roomy)-1]
	}
	return t
}

func (c *Client) addSession(shard ShardID, fx *ClientEffects) {
	c.made++
	s := &session{id: SessionID(string(c.id) + "/" + strconv.FormatUint(c.made, 10)), shard: shard}
	c.sessions[s.id], c.roomy[shard] = s, append(c.roomy[shard], s)
	fx.SetTimer(s.timer(), c.config.Idle)
}

// free gives up the place of a call that has ended.
func (c *Client) free(t turn) {
	s, hadRoom := t.session, c.hasRoom(t.session)
	*t.call = call{}
	c.open--
	for s.lowest < s.next && s.call(s.lowest).kind == 0 {
		s.lowest++
	}
	if !hadRoom && c.hasRoom(s) {
		c.roomy[s.shard] = append(c.roomy[s.shard], s)
	}
	c.dropIfSpent(s)
}

// checkIdle retires a session long before the server would expire it, so that the first mutation
// after a pause does not end in doubt.
func (c *Client) checkIdle(id TimerID, fx *ClientEffects) {
	switch s := c.sessions[id.Call.Session]; {
	case s == nil:
	case s.fresh:
		s.fresh = false
		fx.SetTimer(id, c.config.Idle)
	default:
		c.retire(s, fx)
	}
}

func (c *Client) retire(s *session, fx *ClientEffects) {
	s.retired = true
	fx.StopTimer(s.timer())
	c.roomy[s.shard] = slices.DeleteFunc(c.roomy[s.shard], func(other *session) bool { return other == s })
	if len(c.roomy[s.shard]) == 0 {
		delete(c.roomy, s.shard)
	}
	c.dropIfSpent(s)
}

func (c *Client) dropIfSpent(s *session) {
	if s.retired && s.lowest == s.next {
		delete(c.sessions, s.id)
	}
}
