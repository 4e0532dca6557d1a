package retrytakeover_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retrytakeover"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// Actions are plain methods. A client that a fenced source turns away goes on to the destination.
func ExampleState_FollowHint() {
	var s retrytakeover.State
	s.Shard.Groups[0] = takeover.Group{Phase: takeover.Fenced, Peer: 1}
	s.Asked.Add(0)
	s.FollowHint(new(model.Step))
	fmt.Println(s.Route)
	// Output: g1
}
