// Package registration specifies how a node joins the masters, joins them again after any break,
// and runs their tasks all the while.
//
// A node opens a numbered session, authenticates and reports its tasks. Once the masters have
// committed the report, they place tasks in the node's free slots. The node stores a launch before
// it starts the task, and each status update before it sends it. It sends a task's updates in order
// until they are acknowledged, and lists the task in its reports until then. The answer to a
// heartbeat is the masters' view of the session, and a mismatch makes the node open another.
//
// # Promises
//
// A task starts at most once. The outcome that clients see is the true one and never changes, and a
// task that runs is never declared dead. The one exception is named for what it is: the unfinished
// tasks of a removed node are gone, with their outcome unknown. Authenticating again costs no task.
// Tasks are placed only by reconciled state, and removal is final. A node that can be reached
// becomes usable, its tasks start, their outcomes arrive, and cancelled ones end.
//
// # Assumed and left out
//
// The masters are a durable party: replication is trusted. A message is received and committed in one
// step, since its guards are checked at the commit and a wait in the log is one more delay. A new
// leader knows no session, so to one node a change of leader is a Disconnect. Terms are left out:
// they only make a party ignore a message or close a session, and either may happen here anyway.
// A deposed leader may still send, so what the masters send depends only on facts that stay true.
//
// The spec follows one incarnation of one node, which lasts as long as its disk, through any number
// of tasks. A slot holds one task at a time, and a recorded run may use 32 slots of a node. Tasks that
// wait for a slot belong to no node yet, and are left out. So are credentials and what a task computes.
package registration

import (
	"embed"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

//go:embed *.go
var source embed.FS

// Definition is the spec with its default bounds and its known bugs.
var Definition = model.Definition[State, Bounds]{
	Bounds:      Bounds{Slots: 1, Tasks: 1, Cancels: 1, Removals: 1, Faults: 1, Losses: 1},
	GuardBounds: []Bounds{{Slots: 1, Tasks: 2, Cancels: 1}, {Slots: 1, Tasks: 1, Faults: 2}},
	Spec:        Spec,
	Bugs:        bugs,
	Defences:    defences,
	Outline:     outline,
	Source:      source,
}

// Bounds limit an exploration. Any message may be delayed, reordered and duplicated without limit.
type Bounds struct {
	Slots    int `range:"1..3" help:"tasks that the node can hold at once"`
	Tasks    int `range:"0..3" help:"tasks that are placed"`
	Cancels  int `range:"0..3" help:"tasks that clients cancel"`
	Removals int `range:"0..1" help:"whether the node may be removed"`
	Faults   int `range:"0..4" help:"closes on either side, leader changes, time-outs, restarts and lost disks"`
	Losses   int `range:"0..9" help:"lost messages"`
}

// Spec returns registration within some bounds.
func Spec(b Bounds) model.Spec[State] {
	var init State
	init.Left = Budgets{model.Budget(b.Tasks), model.Budget(b.Cancels), model.Budget(b.Removals), model.Budget(b.Faults)}
	init.Net.Faults = model.Faults{Losses: model.Budget(b.Losses), Duplicates: model.Unlimited}
	return model.Spec[State]{Name: "registration", Init: init, Actions: actions(b), Rules: rules(), Done: (*State).atRest}
}

func actions(b Bounds) []model.Action[State] {
	slots := model.Range[Slot](b.Slots)
	// Failing is finishing by another name, and an answer changes nothing, so one status will do.
	var finished []Verdict
	for _, slot := range slots {
		finished = append(finished, Verdict{slot, Finished})
	}
	return slices.Concat(
		model.By("node, in its session",
			model.Do("Boot", (*State).Boot).Fair(),
			model.Do("SendHello", (*State).SendHello).Fair(),
			model.Receive("HearWelcome", (*State).HearWelcome).Fair(),
			model.ForEach("SendReport", (*State).SendReport, model.Range[Slots](1<<b.Slots)).Fair(),
			model.Receive("Join", (*State).Join).Fair(),
			model.Do("SendHeartbeat", (*State).SendHeartbeat).Fair(),
			model.Receive("RegisterAgain", (*State).RegisterAgain).Fair(),
			model.Receive("Stop", (*State).Stop).Fair(),
		),
		model.By("masters, of the node",
			model.Receive("Authenticate", (*State).Authenticate).Fair(),
			model.Receive("Register", (*State).Register).Fair(),
			model.Do("SendConfirmation", (*State).SendConfirmation).Fair(),
			model.Receive("AnswerReport", (*State).AnswerReport).Fair(),
			model.Receive("AnswerHeartbeat", (*State).AnswerHeartbeat).Fair(),
			model.Do("Remove", (*State).Remove),
			model.Do("SendDismissal", (*State).SendDismissal).Fair(),
			model.ForEach("ShowNode", (*State).ShowNode, []Standing{Ready}),
		),
		model.By("masters, of tasks",
			model.ForEach("Place", (*State).Place, slots),
			model.ForEach("SendLaunch", (*State).SendLaunch, slots).Fair(),
			model.ForEach("Cancel", (*State).Cancel, slots),
			model.ForEach("SendCancel", (*State).SendCancel, slots).Fair(),
			model.Receive("CommitUpdate", (*State).CommitUpdate).Fair(),
			model.Receive("Acknowledge", (*State).Acknowledge).Fair(),
			model.ForEach("ShowTask", (*State).ShowTask, finished),
		),
		model.By("node, of tasks",
			model.Receive("Accept", (*State).Accept).Fair(),
			model.ForEach("Start", (*State).Start, slots).Fair(),
			model.ForEach("Exit", (*State).Exit, finished),
			model.Receive("Refuse", (*State).Refuse).Fair(),
			model.Receive("HearCancel", (*State).HearCancel).Fair(),
			model.ForEach("Kill", (*State).Kill, slots).Fair(),
			model.ForEach("SendUpdate", (*State).SendUpdate, slots).Fair(),
			model.Receive("HearAck", (*State).HearAck).Fair(),
		),
		model.By("faults",
			model.Do("Reconnect", (*State).Reconnect),
			model.ForEach("Disconnect", (*State).Disconnect, model.Range[Session](b.Faults + 1)[1:]),
			model.Do("MarkUnreachable", (*State).MarkUnreachable),
			model.Do("Restart", (*State).Restart),
			model.Do("LoseDisk", (*State).LoseDisk),
		),
	)
}
