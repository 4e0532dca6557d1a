// Package takeover specifies how a shard moves from one replica group to another while clients go
// on reading and writing it.
//
// The masters commit a move under a new epoch. The source sends a snapshot and then numbered
// mutations, and serves all the while. When the backlog is small, the destination becomes pending
// and the source commits a fence, which fixes the final number. The source drains its stream and
// sends Activate. The destination activates, the masters commit it as the owner, and only then does
// the source delete its copy. An operator may abort a move at any time, and any party may crash.
//
// # Promises
//
// One group serves the shard at a time, and it holds every acknowledged write. Reads are never
// stale. The pause is short, because little is left to send when it starts. Every move ends, the
// shard is served again, and spare copies are deleted.
//
// # Assumed and left out
//
// The masters and each group are durable parties: replication is trusted. A crash is a change of
// leader, which loses what the leader held in memory and may lose what it had proposed. A group that
// is lost for good is left out; the shard then waits for an operator.
//
// The spec follows one shard through all its moves. A copy is the number of writes that it holds,
// since mutations are applied in order. The snapshot is one message, however many pieces it has.
//
// Most messages are received and committed in one step. That is safe because their guards are
// checked at the commit, and a wait in the log is one more delay. Writes, the fence, the activation
// and the new owner are proposed first, since a party could act on those too early.
//
// Parking requests and slowing writers only delay admission, which the spec never forces.
package takeover

import (
	"embed"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

//go:embed *.go
var source embed.FS

// Definition is the spec with its default bounds and its known bugs.
var Definition = model.Definition[State, Bounds]{
	Bounds: Bounds{Groups: 2, Moves: 2, Aborts: 1, Writes: 1, Backlog: 1, Crashes: 1, Losses: 1},
	GuardBounds: []Bounds{
		{Groups: 2, Moves: 1, Aborts: 1, Writes: 2, Backlog: 1, Crashes: 1},
		{Groups: 3, Moves: 3, Aborts: 1, Writes: 1, Backlog: 1},
	},
	Spec:     Spec,
	Bugs:     bugs,
	Defences: defences,
	Outline:  outline,
	Source:   source,
}

// Bounds limit an exploration. Any message may be delayed, reordered and duplicated without limit.
type Bounds struct {
	Groups  int `range:"2..3" help:"replica groups"`
	Moves   int `range:"1..3" help:"moves, counting aborted ones"`
	Aborts  int `range:"0..3" help:"moves that an operator aborts"`
	Writes  int `range:"0..9" help:"writes by clients"`
	Backlog int `range:"0..9" help:"mutations that may be unacknowledged at the fence"`
	Crashes int `range:"0..9" help:"leader changes, of the masters or of any group"`
	Losses  int `range:"0..9" help:"lost messages"`
}

// Spec returns takeover within some bounds.
func Spec(b Bounds) model.Spec[State] {
	var init State
	init.Left = Budgets{model.Budget(b.Moves), model.Budget(b.Aborts), model.Budget(b.Writes), model.Budget(b.Crashes)}
	init.Net.Faults = model.Faults{Losses: model.Budget(b.Losses), Duplicates: model.Unlimited}
	return model.Spec[State]{Name: "takeover", Init: init, Actions: actions(b), Rules: rules(), Done: (*State).atRest}
}

func actions(b Bounds) []model.Action[State] {
	groups := model.Range[GroupID](b.Groups)
	var plans []Plan
	var positions []Position
	for _, g := range groups {
		plans = append(plans, Plan{g, Backlog(b.Backlog)})
		for _, sequence := range model.Range[Sequence](b.Writes + 1) {
			positions = append(positions, Position{g, sequence})
		}
	}
	return slices.Concat(
		model.By("masters",
			model.ForEach("Create", (*State).Create, groups[:1]).Fair(),
			model.Do("SendAssign", (*State).SendAssign).Fair(),
			model.ForEach("BeginMove", (*State).BeginMove, plans),
			model.Do("SendOrder", (*State).SendOrder).Fair(),
			model.Do("Abort", (*State).Abort),
			model.Do("SendCancel", (*State).SendCancel).Fair(),
			model.Receive("ProposeOwner", (*State).ProposeOwner).Fair(),
			model.Do("Settle", (*State).Settle).Fair(),
			model.ForEach("SendDiscard", (*State).SendDiscard, groups).Fair(),
		),
		model.By("owner",
			model.Receive("Adopt", (*State).Adopt).Fair(),
			model.ForEach("SendClaim", (*State).SendClaim, groups).Fair(),
			model.ForEach("AdmitWrite", (*State).AdmitWrite, groups),
			model.ForEach("ApplyWrite", (*State).ApplyWrite, groups).Fair(),
			model.ForEach("RejectWrite", (*State).RejectWrite, groups).Fair(),
			model.ForEach("Read", (*State).Read, positions),
		),
		model.By("source",
			model.Receive("StartSending", (*State).StartSending).Fair(),
			model.ForEach("SendSnapshot", (*State).SendSnapshot, groups).Fair(),
			model.ForEach("Take", (*State).Take, positions).Fair(),
			model.ForEach("Enqueue", (*State).Enqueue, positions).Fair(),
			model.ForEach("SendMutations", (*State).SendMutations, groups).Fair(),
			model.Receive("HearProgress", (*State).HearProgress).Fair(),
			model.ForEach("SendPend", (*State).SendPend, groups).Fair(),
			model.ForEach("ProposeFence", (*State).ProposeFence, groups).Fair(),
			model.ForEach("Fence", (*State).Fence, groups).Fair(),
			model.ForEach("SendActivate", (*State).SendActivate, groups).Fair(),
			model.Receive("Abandon", (*State).Abandon).Fair(),
			model.Receive("Resume", (*State).Resume).Fair(),
			model.Receive("Delete", (*State).Delete).Fair(),
		),
		model.By("destination",
			model.Receive("StartCopying", (*State).StartCopying).Fair(),
			model.Receive("InstallSnapshot", (*State).InstallSnapshot).Fair(),
			model.Receive("ApplyMutation", (*State).ApplyMutation).Fair(),
			model.Receive("BecomePending", (*State).BecomePending).Fair(),
			model.ForEach("SendProgress", (*State).SendProgress, groups).Fair(),
			model.Receive("ProposeActivation", (*State).ProposeActivation).Fair(),
			model.ForEach("Activate", (*State).Activate, groups).Fair(),
			model.Receive("Refuse", (*State).Refuse).Fair(),
			model.ForEach("SendRefusal", (*State).SendRefusal, groups).Fair(),
		),
		model.By("faults",
			model.ForEach("ChangeLeader", (*State).ChangeLeader, groups),
			model.ForEach("CrashGroup", (*State).CrashGroup, groups).Unrecorded(),
			model.Do("CrashMasters", (*State).CrashMasters).Unrecorded(),
		),
	)
}
