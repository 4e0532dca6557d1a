// Package bootstrap specifies how a node gets the schema before it serves, and how it keeps up.
//
// A joiner learns its target version by a linearizable read from the masters. It pulls the schema
// from peers that are alive, or from the masters, which is how the first node gets it. It saves the
// schema, and serves only once it holds the target: that no pull is in flight proves nothing. Each
// request carries the version that it needs. A node that is joining or behind answers "not ready",
// and pulls what it lacks. A member that restarts serves from its store under the same rule. A
// joiner that has no schema at its deadline exits with the reason.
//
// # Promises
//
// A node that serves holds every change that was committed before it began to join, and its schema
// never goes back. No request is answered from a schema older than it needs, so "not found" is true.
// The masters' reads are linearizable. Pulls are capped at the node that makes them and at the node
// that serves them. A node gets the version that it lacks as long as some source answers, whoever
// has left.
//
// # Assumed and left out
//
// Replication is trusted: a quorum tells a leader how much of the log a read must wait for. A new
// leader may have applied any part of its log. A node's name stands for its store too, so one that
// has lost its disk joins under a new name.
//
// The spec follows one node. A schema is its version, since changes apply in order. Peers are
// counted and not named, so they are one source, and the order in which they are asked is left out.
// So are durations: a time-out or the deadline may come at any step.
//
// A recorded run has an instance for each node, which hears of a change only when the version comes
// to concern that node. One more instance, in which no node starts, has every change and every read
// of the masters.
package bootstrap

import (
	"embed"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

//go:embed *.go
var source embed.FS

// Definition is the spec with its default bounds and its known bugs.
var Definition = model.Definition[State, Bounds]{
	Bounds:      Bounds{Masters: 1, Changes: 1, Peers: 2, Pulls: 2, Transfers: 1, Faults: 1, Losses: 1},
	GuardBounds: []Bounds{{Masters: 1, Changes: 2, Peers: 1, Pulls: 1, Transfers: 1, Faults: 1}},
	Spec:        Spec,
	Bugs:        bugs,
	Defences:    defences,
	Outline:     outline,
	Source:      source,
}

// Bounds limit an exploration. Any message may be delayed, reordered and duplicated without limit.
type Bounds struct {
	Masters   int `range:"1..3" help:"replicas of the masters that may believe that they lead"`
	Changes   int `range:"1..6" help:"changes to the schema"`
	Peers     int `range:"0..9" help:"peers that the node hears of"`
	Pulls     int `range:"1..9" help:"the cap on the node's own pulls"`
	Transfers int `range:"1..9" help:"the cap on the pulls that the node serves"`
	Faults    int `range:"0..4" help:"restarts, elections, deadlines, peers marked down and sources that fall silent"`
	Losses    int `range:"0..9" help:"lost messages"`
}

// Spec returns bootstrap within some bounds.
func Spec(b Bounds) model.Spec[State] {
	var init State
	init.Left = Budgets{Peers: model.Budget(b.Peers), Faults: model.Budget(b.Faults)}
	init.Net.Faults = model.Faults{Losses: model.Budget(b.Losses), Duplicates: model.Unlimited}
	return model.Spec[State]{Name: "bootstrap", Init: init, Actions: actions(b), Rules: rules(), Done: (*State).atRest}
}

func actions(b Bounds) []model.Action[State] {
	versions, replicas, sources := model.Range[Version](b.Changes+1), model.Range[ReplicaID](b.Masters), []Source{FromPeer, FromMasters}
	var positions []Position
	for _, version := range versions {
		for _, replica := range replicas {
			positions = append(positions, Position{replica, version})
		}
	}
	return slices.Concat(
		model.By("masters",
			model.ForEach("Change", (*State).Change, versions),
			model.ForEach("Apply", (*State).Apply, positions).Fair(),
			model.Receive("HearAsk", (*State).HearAsk).Fair(),
			model.ForEach("BeginRead", (*State).BeginRead, replicas).Fair(),
			model.ForEach("AnswerRead", (*State).AnswerRead, positions).Fair(),
		),
		model.By("joiner",
			model.ForEach("Start", (*State).Start, boots(b, versions)),
			model.Do("SendAsk", (*State).SendAsk).Fair(),
			model.Receive("LearnTarget", (*State).LearnTarget).Fair(),
			model.Do("Serve", (*State).Serve).Fair(),
			model.ForEach("GiveUp", (*State).GiveUp, []Reason{NoTarget, NoSchema}),
		),
		model.By("puller",
			model.ForEach("SendPull", (*State).SendPull, sources).StronglyFair(),
			model.Do("SkipPull", (*State).SkipPull),
			model.Do("EndPull", (*State).EndPull),
			model.Do("TimeOutPull", (*State).TimeOutPull).Fair(),
			model.Receive("Accept", (*State).Accept).Fair(),
			model.Do("Save", (*State).Save).Fair(),
		),
		model.By("member",
			model.ForEach("AnswerFound", (*State).Answer, versions),
			model.ForEach("AnswerNotFound", (*State).Answer, versions),
			model.ForEach("AnswerNotReady", (*State).AnswerNotReady, versions),
			model.ForEach("HearOfVersion", (*State).HearOfVersion, versions),
			model.Do("StopCatchingUp", (*State).StopCatchingUp),
		),
		model.By("source",
			model.Receive("AnswerPull", (*State).AnswerPull).Fair(),
			model.ForEach("StartTransfer", (*State).StartTransfer, versions),
			model.Do("EndTransfer", (*State).EndTransfer).Fair(),
		),
		model.By("membership",
			model.Do("MeetPeer", (*State).MeetPeer),
			model.Do("MarkAlive", (*State).MarkAlive),
			model.Do("MarkDown", (*State).MarkDown),
			model.Do("ForgetPeer", (*State).ForgetPeer),
		),
		model.By("faults",
			model.ForEach("Elect", (*State).Elect, positions),
			model.ForEach("FallSilent", (*State).FallSilent, sources).Unrecorded(),
		),
	)
}

// boots lists what a node may start with. Incarnation 1 is a joiner.
func boots(b Bounds, versions []Version) []Boot {
	var all []Boot
	caps := Caps{Count(b.Pulls), Count(b.Transfers)}
	for life := range Incarnation(b.Faults + 1) {
		all = append(all, Boot{Incarnation: life + 1, Caps: caps})
		for _, version := range versions {
			if life > 0 {
				all = append(all, Boot{life + 1, true, version, caps})
			}
		}
	}
	return all
}
