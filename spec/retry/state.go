package retry

import "github.com/handoff-protocols/handoff/model"

// Window is the most calls that a session has from its lowest unfinished one on. A client that
// needs more opens another session.
const Window = 8

// State is one session, as its client and its server see it.
type State struct {
	Client  Client
	Calls   [Window]Call // the latest ones, each at its sequence number modulo Window
	Opening Opening
	Record  Record // what the server has committed
	// Leaderless says that an election is under way.
	Leaderless bool
	// Expired says that the session has expired at some time. Only rules read it.
	Expired bool
	Left    Budgets
}

// Client is what the client knows of the session.
type Client struct {
	Epoch   Epoch    // the first that it heard of, and the only one that it ever uses
	Started Sequence // the number of calls so far
	Lowest  Sequence // the lowest unfinished call, as of its latest request
}

// Call is one call and all its attempts.
type Call struct {
	Kind    Kind
	Outcome Outcome // what the caller was told
	Sent    bool    // some attempt has left the client
	Retried bool    // the client has backed off after a recoverable error
	Late    bool    // it ended at the caller's deadline
	Flight  Flight
	Truth   Truth
}

// Flight holds the messages of one call.
type Flight struct {
	Mutation bool // a request that goes through the log
	Query    bool // any other request
	Proposal bool // the request, in the log
	Answers  Answers
}

// Answers are on their way to the client.
type Answers struct {
	Result   Outcome
	Redirect bool // a recoverable error, such as "not the leader"
	Orphaned bool // that error is from a leader that had proposed the request
	Denied   bool // an error that no retry would mend, and that proves nothing about other copies
	Rejected bool // such an error from the log: the session is unknown, or the result is forgotten
}

// Truth is what really became of a call. Only rules read it.
type Truth struct {
	Result       Outcome
	Applications uint8
}

// Opening holds the messages that open the session.
type Opening struct {
	Opened  Epoch // the answer, which stands for those with lower epochs too
	Request bool
}

// Record is what a server has committed about the session.
type Record struct {
	Epoch     Epoch           // zero before the session is opened and after it expires
	Latest    Epoch           // the highest that the shard has given out; it outlives the session
	Watermark Sequence        // the results of lower calls are forgotten
	Results   [Window]Outcome // from the watermark on, each at its sequence number modulo Window
}

// Budgets bound what callers and faults may still do.
type Budgets struct {
	Calls, Queries, Faults, Elections, Redirects, Denials, Expiries, Losses model.Budget
	// Gaps are epochs that go to other sessions. Only recorded runs have any.
	Gaps model.Budget
}

// Kind is what a call is for.
type Kind uint8

// The kinds of call.
const (
	Mutation Kind = iota // it changes the shard
	Read                 // it reads the shard
	Export               // it exports credentials
	Lookup               // it looks up the cluster's configuration
)

func (k Kind) String() string { return [...]string{"mutation", "read", "export", "lookup"}[k] }

// Outcome is how a call ends.
type Outcome uint8

// The outcomes.
const (
	None       Outcome = iota // there is none yet
	Applied                   // it took effect, or was answered
	Refused                   // it is not applied, since a refusal was committed
	NotApplied                // it is not applied, and got no result
	Unknown                   // it may have been applied, and may yet be
)

func (o Outcome) String() string {
	return [...]string{"none", "applied", "refused", "not-applied", "unknown"}[o]
}

// Epoch tells apart the times that a session is opened.
type Epoch uint32

// Sequence numbers the calls of a session, from 0.
type Sequence uint32

// Ending is an outcome for a call.
type Ending struct {
	Call    Sequence
	Outcome Outcome
}

// call returns a call. One that has left the window has ended, and anything may be left of it.
func (s *State) call(t *model.Step, n Sequence) *Call {
	if t.Need("the call has started", n < s.Client.Started) && s.Client.Started-n > Window {
		return &Call{Outcome: Unknown, Flight: Flight{Mutation: true, Query: true, Proposal: true}}
	}
	return &s.Calls[n%Window]
}

func (s *State) started() []Call { return s.Calls[:min(s.Client.Started, Window)] }

func (s *State) lowestUnfinished() Sequence {
	n := s.Client.Started - Sequence(len(s.started()))
	for n < s.Client.Started && s.Calls[n%Window].Outcome != None {
		n++
	}
	return n
}

// answers returns where to put an answer to the call.
func (c *Call) answers() *Answers {
	if c.Outcome != None {
		return new(Answers)
	}
	return &c.Flight.Answers
}

func (a *Answers) final() bool { return a.Denied || a.Rejected }

func (c *Call) end(outcome Outcome) {
	c.Outcome, c.Retried, c.Flight.Answers = outcome, false, Answers{}
}

// spend takes a fault from its own budget and from that of all faults.
func (b *Budgets) spend(t *model.Step, kind *model.Budget) bool {
	return kind.Spend(t) && b.Faults.Spend(t)
}
