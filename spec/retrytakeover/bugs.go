package retrytakeover

import (
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

var bugs = []model.Bug[State]{{
	ID: "YUGABYTE-14005",
	Story: "The reply is lost and the data moves, but the record of the mutation stays behind. The retry is " +
		"redirected to the new owner, which applies it again.",
	Rule: retry.AtMostOnce,
	Edits: model.Edits(
		model.Replace(model.ForEach("Send", (*State).sendAfterSilence, model.Range[retry.Sequence](3))),
		model.Replace(model.Receive("InstallSnapshot", (*State).installWithoutResults)),
		model.Replace(model.Receive("ApplyMutation", (*State).applyWithoutResults)),
	),
}}

// sendAfterSilence is no part of the bug. It makes the shortest failure one in which the reply is lost.
func (s *State) sendAfterSilence(t *model.Step, n retry.Sequence) {
	if t.Need("no result is on its way", s.Session.Calls[n].Flight.Answers.Result == retry.None) {
		s.Send(t, n)
	}
}

func (s *State) installWithoutResults(t *model.Step, m takeover.Snapshot) {
	s.InstallSnapshot(t, m)
	clear(s.Copies[m.To].Results[:])
}

func (s *State) applyWithoutResults(t *model.Step, m takeover.Mutation) {
	s.ApplyMutation(t, m)
	clear(s.Copies[m.To].Results[:])
}

const anyGroupIsSafe = "Any group may be asked at any time without harm. The guard makes progress depend on the client following the move."

var defences = map[string]string{
	"the client has asked a group that does not serve": anyGroupIsSafe,
	"the client has asked the group":                   anyGroupIsSafe,
	"FollowHint: the group is fenced":                  "A wrong hint only costs an attempt.",
	"RepeatOpened: the group serves":                   "An epoch from an old copy is one that the session has had. At worst it has expired.",
	"Repeat: the group serves":                         "A result in an old copy is still the true one.",
}
