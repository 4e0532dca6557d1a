package retry

import (
	"strings"

	"github.com/handoff-protocols/handoff/impl/takeover"
)

// Sessions expire without a clock in the log. Once in each Lifetime the leader sweeps a shard: it
// marks each session as idle, and drops those that are still marked from the sweep before.

// Watch says that the group serves a shard, which may have sessions to expire.
func (s *Server) Watch(shard ShardID, fx *ServerEffects) {
	if s.leading && !s.watched[shard] {
		s.watched[shard] = true
		fx.SetTimer(shard, s.config.Lifetime)
	}
}

func (s *Server) unwatch(shard ShardID, fx *ServerEffects) {
	delete(s.watched, shard)
	fx.StopTimer(shard)
}

// Timeout says that a shard's timer has fired.
func (s *Server) Timeout(shard ShardID, fx *ServerEffects) {
	if s.watched[shard] {
		s.proposeSweep(shard, "", fx)
	}
}

func (s *Server) proposeSweep(shard ShardID, from SessionID, fx *ServerEffects) {
	fx.Propose = append(fx.Propose, Request{Kind: Sweep, Shard: shard, Call: CallID{Session: from}, Limit: s.config.SweepBatch})
	fx.SetTimer(shard, s.config.Lifetime) // in case the proposal is lost
}

// sweep looks at one batch of sessions.
func (c *commit) sweep() error {
	items, next, err := batch(c.shard, c.r.Call.Session, int(c.r.Limit))
	if err != nil || !c.write(items) {
		return err
	}
	empty := c.r.Call.Session == ""
	for _, item := range items {
		if empty = empty && item.Deleted; item.Deleted {
			c.fx.committed(SessionID(item.Key[len(sessionPrefix):]), "Expire")
		}
	}
	switch s := c.server; {
	case !s.watched[c.r.Shard]:
	case next != "":
		s.proposeSweep(c.r.Shard, next, c.fx)
	case empty:
		s.unwatch(c.r.Shard, c.fx)
	default:
		c.fx.SetTimer(c.r.Shard, s.config.Lifetime)
	}
	return nil
}

// batch returns the changes that a sweep makes, and the session at which to go on, if any.
func batch(shard Shard, from SessionID, limit int) (items []takeover.Item, next SessionID, err error) {
	var r record
	for key, value := range shard.Scan(sessionPrefix + string(from)) {
		id, isSession := strings.CutPrefix(key, sessionPrefix)
		if !isSession {
			break
		}
		if len(items) == limit {
			return items, SessionID(id), nil
		}
		if err := r.decode(key, value); err != nil {
			return nil, "", err
		}
		item := takeover.Item{Key: key, Deleted: r.idle}
		if r.idle = true; !item.Deleted {
			item.Value = r.encode()
		}
		items = append(items, item)
	}
	return items, "", nil
}
