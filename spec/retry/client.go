package retry

import "github.com/handoff-protocols/handoff/model"

// Start gives a call the next sequence number, which it keeps through all its attempts.
func (s *State) Start(t *model.Step, kind Kind) {
	if t.Need("the window has room", s.Client.Started-s.lowestUnfinished() < Window) &&
		s.Left.Calls.Spend(t) && (kind == Mutation || s.Left.Queries.Spend(t)) {
		s.Calls[s.Client.Started%Window] = Call{Kind: kind}
		model.Inc(&s.Client.Started)
	}
}

// SendOpen asks for the session, again and again. Only mutations need one.
func (s *State) SendOpen(t *model.Step) {
	if t.Need("a mutation waits for the session", s.opening()) {
		s.Opening.Request = true
	}
}

// HearOpened takes an epoch for good. Under another, a mutation that was sent would be run as new.
func (s *State) HearOpened(t *model.Step, epoch Epoch) {
	if t.Need("the answer is in flight", epoch <= s.Opening.Opened) && t.Need("the client has no epoch", s.Client.Epoch == 0) {
		s.Client.Epoch = epoch
	}
}

// Send makes an attempt: the first, or one after a time-out or a back-off.
func (s *State) Send(t *model.Step, n Sequence) {
	if c := s.call(t, n); c.needOpen(t) && t.Need("a mutation has a session", c.Kind != Mutation || s.Client.Epoch > 0) {
		c.Sent, c.Flight.Mutation, c.Flight.Query = true, c.Kind == Mutation, c.Kind != Mutation
		s.Client.Lowest = s.lowestUnfinished()
	}
}

// BackOff hears a recoverable error. The call stays open, and in doubt if it was.
func (s *State) BackOff(t *model.Step, n Sequence) {
	if c := s.call(t, n); t.Need("a recoverable error is in flight", c.Flight.Answers.Redirect) {
		c.Retried = true
	}
}

// HearResult gives the caller the result, whichever attempt it answers.
func (s *State) HearResult(t *model.Step, e Ending) {
	if c := s.call(t, e.Call); t.Need("the result is in flight", e.Outcome == c.Flight.Answers.Result) {
		c.end(e.Outcome)
	}
}

// HearError ends a call that no retry would help.
func (s *State) HearError(t *model.Step, e Ending) {
	if c := s.call(t, e.Call); t.Need("an error that is not recoverable is in flight", c.Flight.Answers.final()) {
		c.giveUp(t, e.Outcome)
	}
}

// ReachDeadline ends a call whose caller will wait no longer.
func (s *State) ReachDeadline(t *model.Step, e Ending) {
	if c := s.call(t, e.Call); c.needOpen(t) {
		c.Late = true
		c.giveUp(t, e.Outcome)
	}
}

func (c *Call) giveUp(t *model.Step, outcome Outcome) {
	if t.Need("a mutation that was sent ends as unknown", !c.inDoubt() || outcome == Unknown) &&
		t.Need("any other call ends as not applied", c.inDoubt() || outcome == NotApplied) {
		c.end(outcome)
	}
}

func (c *Call) needOpen(t *model.Step) bool { return t.Need("the call is open", c.isOpen()) }

func (c *Call) isOpen() bool { return c.Outcome == None }

func (c *Call) isOpenMutation() bool { return c.isOpen() && c.Kind == Mutation }

func (c *Call) inDoubt() bool { return c.Kind == Mutation && c.Sent }
