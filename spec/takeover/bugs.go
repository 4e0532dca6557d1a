package takeover

import "github.com/handoff-protocols/handoff/model"

var bugs = []model.Bug[State]{
	{
		ID: "MB-17766",
		Story: "A background reader has taken mutations from the cursor but not queued them. The sender finds " +
			"the cursor at the end and the queue empty, and hands over. The new owner serves without them.",
		Rule: ownerIsWhole,
		Edits: model.Edits(
			model.Waive[State]("SendActivate", "the reader has queued all that it took"),
			model.Waive[State]("Activate", "the copy holds everything up to the final number"),
		),
	},
}

var defences = map[string]string{}
