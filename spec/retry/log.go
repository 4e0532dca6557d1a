package retry

import "github.com/handoff-protocols/handoff/model"

// Open commits the session. A late copy of the request may do so again after an expiry, but under
// an epoch that no request carries.
func (s *State) Open(t *model.Step, epoch Epoch) {
	if r := &s.Record; s.needOpening(t) && t.Need("the server has no session", r.Epoch == 0) &&
		t.Need("the epoch is new", epoch > r.Latest) && (epoch <= r.Latest+1 || s.Left.Gaps.Spend(t)) {
		*r = Record{Epoch: epoch, Latest: epoch}
		s.Opening.Opened = epoch
	}
}

// RepeatOpened answers a duplicate of the request, and leaves the session as it is.
func (s *State) RepeatOpened(t *model.Step) {
	if s.needOpening(t) && s.needSession(t) {
		s.Opening.Opened = s.Record.Epoch
	}
}

// Run applies or refuses a mutation, and commits the result with it.
func (s *State) Run(t *model.Step, e Ending) {
	if c, r := s.call(t, e.Call), &s.Record; c.needProposal(t) && s.needRemembered(t, e.Call) &&
		t.Need("the mutation has no result", r.Results[e.Call%Window] == None) {
		r.Results[e.Call%Window] = e.Outcome
		c.run(e.Outcome)
	}
}

// Repeat gives a duplicate the original result.
func (s *State) Repeat(t *model.Step, e Ending) {
	if c := s.call(t, e.Call); c.needProposal(t) && s.needRemembered(t, e.Call) &&
		t.Need("the result is the original one", e.Outcome == s.Record.Results[e.Call%Window]) {
		c.answers().Result = e.Outcome
	}
}

// Reject turns away a mutation that the server cannot tell from a duplicate.
func (s *State) Reject(t *model.Step, n Sequence) {
	if c := s.call(t, n); c.needProposal(t) &&
		t.Need("the session is unknown, or the call is below the watermark", !s.knowsSession() || n < s.Record.Watermark) {
		c.answers().Rejected = true
	}
}

// Forget raises the watermark to what a request says is the lowest unfinished call.
func (s *State) Forget(t *model.Step, below Sequence) {
	if r := &s.Record; s.needEpoch(t) && t.Need("the watermark rises", below > r.Watermark) &&
		t.Need("the client has finished the calls", below <= s.Client.Lowest) {
		for n := r.Watermark; n < below && n-r.Watermark < Window; n++ {
			r.Results[n%Window] = None
		}
		r.Watermark = below
	}
}

// Expire drops a session that seems idle, with its results. Its client may still have calls open.
func (s *State) Expire(t *model.Step) {
	if s.needSession(t) && s.Left.spend(t, &s.Left.Expiries) {
		s.Record, s.Expired = Record{Latest: s.Record.Latest}, true
	}
}

func (c *Call) run(result Outcome) {
	c.Truth.Result, c.answers().Result = result, result
	if result == Applied {
		model.Inc(&c.Truth.Applications)
	}
}

func (c *Call) needProposal(t *model.Step) bool {
	return t.Need("the mutation is proposed", c.Flight.Proposal)
}

func (s *State) needOpening(t *model.Step) bool {
	return t.Need("the request for the session is in flight", s.Opening.Request)
}

func (s *State) needSession(t *model.Step) bool {
	return t.Need("the server has a session", s.Record.Epoch > 0)
}

func (s *State) knowsSession() bool { return s.Record.Epoch == s.Client.Epoch }

func (s *State) needEpoch(t *model.Step) bool {
	return t.Need("the session has the request's epoch", s.knowsSession())
}

// needRemembered means that the server would have the call's result, if it had one.
func (s *State) needRemembered(t *model.Step, n Sequence) bool {
	return s.needEpoch(t) && t.Need("the call is not below the watermark", n >= s.Record.Watermark)
}
