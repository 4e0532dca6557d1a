package retry

// lot holds the requests that wait for one shard, in the order in which they came.
type lot struct {
	requests []Request
	places   map[attempt]int
}

// attempt is equal for a request and its retries.
type attempt struct {
	call CallID
	kind Kind
}

// Park holds a request that takeover has told to wait. A retry takes the place of the attempt before
// it, which gets no reply of its own, so a long wait costs no more than a short one.
func (s *Server) Park(r Request, fx *ServerEffects) {
	l, key := s.lots[r.Shard], attempt{r.Call, r.Kind}
	at, again := l.places[key]
	total := s.parked + r.size()
	if again {
		total -= l.requests[at].size()
	}
	if total > s.config.MaxParked {
		s.Redirect(r, NotReady, nil, fx)
		return
	}
	if s.parked = total; again {
		l.requests[at] = r
		return
	}
	if l.places == nil {
		l.places = map[attempt]int{}
	}
	l.places[key], l.requests = len(l.requests), append(l.requests, r)
	s.lots[r.Shard] = l
}

// size is about the memory that a request takes while it is parked.
func (r *Request) size() int { return len(r.Body) + 512 }

// Wake hands a shard's parked requests back to the driver, to be admitted anew.
func (s *Server) Wake(shard ShardID, fx *ServerEffects) {
	for _, r := range s.lots[shard].requests {
		s.parked -= r.size()
		fx.admit(r)
	}
	delete(s.lots, shard)
}
