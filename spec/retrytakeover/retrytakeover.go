// Package retrytakeover specifies retry composed with takeover: a client goes on calling while its
// shard moves from one replica group to another.
//
// The two specs are taken whole, and meet in two places. A session and its results are an item of
// the shard, so each change to them is one of takeover's writes, and they move in its snapshot and its
// mutations. And the client follows "not the owner" to another group, under the same identity.
//
// # Promises
//
// Every promise of either spec still holds. In particular, a mutation that one group has applied is
// never applied by another, its retry gets the original result, and a move leaves no call in doubt.
// All told, the shard behaves as one linearizable register to which each call appends exactly once,
// or not at all: every step is checked against that much simpler spec.
//
// # Assumed and left out
//
// The spec follows one session and its shard. Only mutations are called, since reads leave nothing
// behind, and none is refused, since a refusal is stored like any other result. A write is admitted
// and applied in one step: retry's proposal is the wait in the log, and any group that the client
// has asked may commit it. An entry that changes nothing does not count as a write.
//
// No implementation records steps of this spec. The cores record those of its two parts, which judge
// each run together.
package retrytakeover

import (
	"embed"
	"slices"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

//go:embed *.go
var source embed.FS

// Definition is the spec with its default bounds and its known bug.
var Definition = model.Definition[State, Bounds]{
	Bounds:   Bounds{Groups: 2, Moves: 1, Calls: 1, Backlog: 1, Expiries: 1, Losses: 1},
	Spec:     Spec,
	Bugs:     bugs,
	Defences: defences,
	Outline:  outline,
	Source:   source,
}

// Bounds limit an exploration. Any message may be delayed, reordered and duplicated without limit,
// and any call may reach its deadline.
type Bounds struct {
	Groups    int `range:"2..3" help:"replica groups"`
	Moves     int `range:"1..3" help:"moves, counting aborted ones"`
	Aborts    int `range:"0..3" help:"moves that an operator aborts"`
	Backlog   int `range:"0..9" help:"mutations that may be unacknowledged at the fence"`
	Crashes   int `range:"0..9" help:"leader changes that the move sees"`
	Calls     int `range:"1..3" help:"mutations, all of which may be open at once"`
	Elections int `range:"0..9" help:"leader changes that the client sees"`
	Expiries  int `range:"0..1" help:"times that the session expires"`
	Losses    int `range:"0..9" help:"lost requests and answers"`
}

// writes is the most that can happen to the record: it is opened, takes each result, and after
// each expiry is opened again. One more leaves room for a variant to go wrong.
func (b Bounds) writes() int { return 1 + b.Calls + 2*b.Expiries + 1 }

// Spec returns the composition within some bounds.
func Spec(b Bounds) model.Spec[State] {
	moves := takeover.Spec(takeover.Bounds{Groups: b.Groups, Moves: b.Moves, Aborts: b.Aborts, Writes: b.writes(), Backlog: b.Backlog, Crashes: b.Crashes})
	calls := retry.Spec(retry.Bounds{Calls: b.Calls, Faults: int(model.Unlimited), Elections: b.Elections, Expiries: b.Expiries, Losses: b.Losses})
	shard := model.Within(moves, func(s *State) *takeover.State { return &s.Shard })
	session := model.Within(calls, func(s *State) *retry.State { return &s.Session })

	own := actions(b)
	inherited := slices.DeleteFunc(slices.Concat(shard.Actions, session.Actions), func(a model.Action[State]) bool {
		return slices.Contains(absorbed, a.Name) || slices.ContainsFunc(own, func(o model.Action[State]) bool { return o.Name == a.Name })
	})
	return model.Spec[State]{
		Name:    "retry-takeover",
		Init:    State{Shard: moves.Init, Session: calls.Init},
		Actions: slices.Concat(own, inherited),
		Rules:   slices.Concat(session.Rules, shard.Rules, rules(b)),
		Done:    func(s *State) bool { return shard.Done(s) && session.Done(s) },
	}
}

// absorbed are the actions that are now only parts of others.
var absorbed = []string{"AdmitWrite", "ApplyWrite", "RejectWrite", "Forget"}

// actions are those in which the specs meet. Each takes the place of any with its name.
func actions(b Bounds) []model.Action[State] {
	calls, epochs := model.Range[retry.Sequence](b.Calls), model.Range[retry.Epoch](b.Expiries + 2)[1:]
	results := retry.Endings(b.Calls, retry.Applied)
	return slices.Concat(
		model.By("client",
			model.Do("SendOpen", (*State).SendOpen).Fair(),
			model.ForEach("Send", (*State).Send, calls).Fair(),
			model.Do("FollowHint", (*State).FollowHint).Fair(),
			model.Do("AskMasters", (*State).AskMasters).Fair(),
		),
		model.By("owner",
			model.ForEach("Open", (*State).Open, atEach(b, epochs)).Fair(),
			model.ForEach("RepeatOpened", (*State).RepeatOpened, groups(b)).Fair(),
			model.ForEach("Run", (*State).Run, atEach(b, results)).Fair(),
			model.ForEach("Repeat", (*State).Repeat, atEach(b, results)).Fair(),
			model.ForEach("Reject", (*State).Reject, atEach(b, calls)).Fair(),
			model.ForEach("Expire", (*State).Expire, groups(b)),
		),
		model.By("move",
			model.Receive("StartSending", (*State).StartSending).Fair(),
			model.Receive("InstallSnapshot", (*State).InstallSnapshot).Fair(),
			model.Receive("ApplyMutation", (*State).ApplyMutation).Fair(),
			model.Receive("Delete", (*State).Delete).Fair(),
		),
	)
}

func groups(b Bounds) []takeover.GroupID { return model.Range[takeover.GroupID](b.Groups) }

func atEach[E any](b Bounds, entries []E) (all []At[E]) {
	for _, g := range groups(b) {
		for _, entry := range entries {
			all = append(all, At[E]{g, entry})
		}
	}
	return all
}
