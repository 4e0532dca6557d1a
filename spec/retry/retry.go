// Package retry specifies how a client's calls get through lost messages and changes of leader, and
// what the caller is told.
//
// Every call takes one path, whether it is a mutation, a read, a credential export or a
// configuration look-up: send, classify the answer, back off, send again, and stop at the caller's
// deadline. A mutation keeps one identity through all its attempts: its session, its sequence
// number, and the lowest number that is still unfinished. The server commits each result under that
// identity, repeats it to any duplicate, and forgets it once the client has finished with it.
//
// A session is opened through the log, under an epoch that the server never gives out again. So
// once it has expired, no copy of a request can bring it back.
//
// # Promises
//
// A mutation is applied at most once, and a result is the true one. "Not applied" means that no copy
// of the request can ever apply: it was never sent, or a refusal was committed under its identity.
// Any other mutation that ends without its result is unknown. No call gives up on a recoverable
// error before its deadline, and every call ends once there is a leader.
//
// # Assumed and left out
//
// The server is a durable party: replication is trusted. A change of leader may lose what was
// proposed. Finding the leader, and the length of each wait, only delay an attempt. What a mutation
// does is left out: it is applied or refused, as the store sees fit.
//
// The spec follows one session, which belongs to one client and one shard. A client that dies is one
// that reaches its deadlines.
//
// Messages are kept beside the call that they are about, so that a run of any length takes fixed
// room. A message may arrive at any time and any number of times, until it is lost, and the same
// goes for a proposal. An answer to a call that has ended is dropped, since nobody reads it.
package retry

import (
	"embed"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

//go:embed *.go
var source embed.FS

// Definition is the spec with its default bounds and its known bugs.
var Definition = model.Definition[State, Bounds]{
	Bounds:   Bounds{Calls: 2, Queries: 1, Faults: 3, Elections: 1, Redirects: 1, Denials: 1, Expiries: 1, Losses: 1},
	Spec:     Spec,
	Bugs:     bugs,
	Defences: defences,
	Outline:  outline,
	Source:   source,
}

// Bounds limit an exploration. Any message may be delayed, reordered and duplicated without limit,
// and any call may reach its deadline.
type Bounds struct {
	Calls     int `range:"1..9" help:"calls, all of which may be open at once"`
	Queries   int `range:"0..9" help:"calls that are reads, credential exports or configuration look-ups"`
	Faults    int `range:"0..9" help:"faults of all the kinds below, together"`
	Elections int `range:"0..9" help:"leader changes"`
	Redirects int `range:"0..9" help:"requests that a server turns away with a recoverable error"`
	Denials   int `range:"0..9" help:"requests that a server denies without committing anything"`
	Expiries  int `range:"0..9" help:"times that the session expires"`
	Losses    int `range:"0..9" help:"lost messages"`
}

// Spec returns retry within some bounds.
func Spec(b Bounds) model.Spec[State] {
	init := State{Left: Budgets{
		Calls: model.Budget(b.Calls), Queries: model.Budget(b.Queries), Faults: model.Budget(b.Faults),
		Elections: model.Budget(b.Elections), Redirects: model.Budget(b.Redirects), Denials: model.Budget(b.Denials),
		Expiries: model.Budget(b.Expiries), Losses: model.Budget(b.Losses),
	}}
	return model.Spec[State]{Name: "retry", Init: init, Actions: actions(b), Rules: rules(), Done: (*State).idle}
}

func actions(b Bounds) []model.Action[State] {
	calls, epochs := model.Range[Sequence](b.Calls), model.Range[Epoch](b.Expiries + 2)[1:]
	results, failures := Endings(b.Calls, Applied, Refused), Endings(b.Calls, NotApplied, Unknown)
	return slices.Concat(
		model.By("client",
			model.ForEach("Start", (*State).Start, []Kind{Mutation, Read, Export, Lookup}),
			model.Do("SendOpen", (*State).SendOpen).Fair(),
			model.ForEach("HearOpened", (*State).HearOpened, epochs).Fair(),
			model.ForEach("Send", (*State).Send, calls).Fair(),
			model.ForEach("BackOff", (*State).BackOff, calls).Fair(),
			model.ForEach("HearResult", (*State).HearResult, results).Fair(),
			model.ForEach("HearError", (*State).HearError, failures).Fair(),
			model.ForEach("ReachDeadline", (*State).ReachDeadline, failures),
		),
		model.By("leader",
			model.ForEach("Answer", (*State).Answer, calls).Fair(),
			model.ForEach("Propose", (*State).Propose, calls).Fair(),
			model.ForEach("Redirect", (*State).Redirect, calls),
			model.ForEach("Deny", (*State).Deny, calls),
			model.ForEach("StepDown", (*State).StepDown, calls),
		),
		model.By("log",
			model.ForEach("Open", (*State).Open, epochs).Fair(),
			model.Do("RepeatOpened", (*State).RepeatOpened).Fair(),
			model.ForEach("Run", (*State).Run, results).Fair(),
			model.ForEach("Repeat", (*State).Repeat, results).Fair(),
			model.ForEach("Reject", (*State).Reject, calls).Fair(),
			model.ForEach("Forget", (*State).Forget, calls),
			model.Do("Expire", (*State).Expire),
		),
		model.By("faults",
			model.Do("Crash", (*State).Crash).Unrecorded(),
			model.Do("Elect", (*State).Elect).Fair().Unrecorded(),
			model.Do("LoseOpening", (*State).LoseOpening).Unrecorded(),
			model.ForEach("LoseRequest", (*State).LoseRequest, calls).Unrecorded(),
			model.ForEach("LoseReply", (*State).LoseReply, calls).Unrecorded(),
		),
	)
}

// Endings pairs each of the first calls with each outcome, as a domain for an action.
func Endings(calls int, outcomes ...Outcome) (endings []Ending) {
	for _, n := range model.Range[Sequence](calls) {
		for _, outcome := range outcomes {
			endings = append(endings, Ending{n, outcome})
		}
	}
	return endings
}
