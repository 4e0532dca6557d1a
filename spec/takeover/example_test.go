package takeover_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// Actions are plain methods. A move cannot begin until the shard's creation has ended.
func ExampleState_BeginMove() {
	s, plan := takeover.Spec(takeover.Definition.Bounds).Init, takeover.Plan{Destination: 1}
	s.Create(new(model.Step), 0)
	s.BeginMove(new(model.Step), plan)
	fmt.Println("epoch", s.Map.Epoch)

	s.ProposeOwner(new(model.Step), takeover.Claim{Epoch: 1, From: 0})
	s.Settle(new(model.Step))
	s.BeginMove(new(model.Step), plan)
	fmt.Println("epoch", s.Map.Epoch, "moves the shard to", s.Map.Destination)
	// Output:
	// epoch 1
	// epoch 2 moves the shard to g1
}
