package retry

import "github.com/handoff-protocols/handoff/impl/core"

// Server is the core of one replica, of the masters or of a replica group.
type Server struct {
	config  ServerConfig
	leading bool
	hint    Route            // while following: where the leader seems to be
	watched map[ShardID]bool // while leading: the shards whose timers are set
	lots    map[ShardID]lot
	parked  int // the size of the requests in all the lots
}

// ServerEffects are what a [Server] asks of its driver. Each shard has one timer.
type ServerEffects struct {
	core.Effects[Request, Reply, ShardID]
	// Queries are requests that change nothing, for the driver to serve.
	Queries []Request
}

// Reset empties the effects and keeps their memory.
func (fx *ServerEffects) Reset() {
	fx.Effects.Reset()
	fx.Queries = fx.Queries[:0]
}

// NewServer returns a replica that does not lead. It needs nothing from the store.
func NewServer(config ServerConfig) *Server {
	config.SweepBatch = max(config.SweepBatch, 1)
	return &Server{config: config, lots: map[ShardID]lot{}}
}

// Lead says that the replica has become the leader.
func (s *Server) Lead() { s.leading, s.hint, s.watched = true, nil, map[ShardID]bool{} }

// Follow says that the replica does not lead, and where the leader is if it knows. Call it again
// when that changes.
func (s *Server) Follow(leader Route) { s.leading, s.hint, s.watched = false, leader, nil }

// Receive handles a request from a client that may make it.
func (s *Server) Receive(r Request, fx *ServerEffects) {
	switch fault := r.fault(); {
	case fault != "":
		fx.answer(r, Denied, []byte(fault)) // it is no step of any session
	case !s.leading:
		s.Redirect(r, NotLeader, s.hint, fx)
	default:
		if r.Kind == Mutation {
			fx.local(r.Call, "Propose")
		}
		fx.admit(r)
	}
}

func (fx *ServerEffects) admit(r Request) {
	if r.Kind.Writes() {
		fx.Propose = append(fx.Propose, r)
	} else {
		fx.Queries = append(fx.Queries, r)
	}
}

// fault says what is wrong with a request that no [Client] would make.
func (r *Request) fault() string {
	switch {
	case r.Kind < Mutation || r.Kind > Locate:
		return "the request is of no kind that a client may send"
	case r.Call.Session == "" || len(r.Call.Session) > maxSessionID:
		return "the name of the session is empty or too long"
	case r.Kind == Mutation && r.Epoch == 0:
		return "the mutation's session has not been opened"
	case r.Kind == Mutation && (r.Call.Sequence < r.Lowest || r.Call.Sequence-r.Lowest >= Window):
		return "the mutation is outside its session's window"
	default:
		return ""
	}
}

// Answer ends a Read, an Export or a Lookup.
func (s *Server) Answer(r Request, result []byte, fx *ServerEffects) {
	fx.local(r.Call, "Answer")
	fx.answer(r, Done, result)
}

func (fx *ServerEffects) answer(r Request, status Status, result []byte) {
	reply := r.reply(status)
	reply.Result = result
	fx.Send = append(fx.Send, reply)
}

// Located ends a Locate. Deny one for a shard that does not exist.
func (s *Server) Located(r Request, owner Route, fx *ServerEffects) {
	if len(owner) == 0 {
		s.Redirect(r, NotReady, nil, fx)
		return
	}
	reply := r.reply(Done)
	reply.Route = owner
	fx.Send = append(fx.Send, reply)
}

// Deny turns away a request that no retry would help. It commits nothing, so the caller of a
// mutation is left in doubt. To refuse one for certain, do so in [Shard.Run].
func (s *Server) Deny(r Request, reason []byte, fx *ServerEffects) {
	fx.local(r.Call, "Deny")
	fx.answer(r, Denied, reason)
}

// Redirect turns a request away with NotLeader, NotOwner or NotReady, and a better route if one is known.
func (s *Server) Redirect(r Request, why Status, better Route, fx *ServerEffects) {
	if r.Kind == Sweep {
		if why == NotOwner {
			s.unwatch(r.Shard, fx)
		}
		return
	}
	if r.Kind.isCall() {
		fx.local(r.Call, "Redirect")
	}
	reply := r.reply(why)
	reply.Route = better
	fx.Send = append(fx.Send, reply)
}

// Abandon answers a request that the replica proposed before it ceased to lead. The next leader may
// yet commit it.
func (s *Server) Abandon(r Request, fx *ServerEffects) {
	if r.Kind == Mutation {
		fx.local(r.Call, "StepDown")
	}
	s.Redirect(r, NotLeader, s.hint, fx)
}
