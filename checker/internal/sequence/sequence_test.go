package sequence_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/sequence"
)

func TestMessagesAreMatched(t *testing.T) {
	ping, pong := []checker.Message{{Text: "ping"}}, []checker.Message{{Text: "pong"}}
	got := sequence.Of([]checker.Step{
		{Actor: "a", Sends: ping},
		{Actor: "a", Sends: ping},
		{Actor: "b", Receives: ping},
		{Actor: "b", Receives: ping},
		{Actor: "b", Receives: ping, Sends: pong}, // a duplicate
		{Actor: "c", Receives: []checker.Message{{Text: "ping", From: "d"}}},
		{Actor: "a", EnabledBy: 5},
		{Actor: "a", EnabledBy: 6},
	})
	want := sequence.Diagram{Lanes: []string{"a", "b", "c"}, Arrows: []sequence.Arrow{
		{Message: ping[0], Sent: 0, Received: 2}, {Message: ping[0], Sent: 1, Received: 3}, {Message: ping[0], Sent: 1, Received: 4},
		{Message: pong[0], Sent: 4, Received: -1}, {Message: checker.Message{Text: "ping", From: "d"}, Sent: -1, Received: 5}, {Sent: 5, Received: 6},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
