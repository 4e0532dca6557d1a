package retry_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retry"
)

// Actions are plain methods. However many copies of a mutation reach the log, it runs once.
func ExampleState_Run() {
	s := retry.Spec(retry.Definition.Bounds).Init
	s.Start(new(model.Step), retry.Mutation)
	s.SendOpen(new(model.Step))
	s.Open(new(model.Step), 1)
	s.HearOpened(new(model.Step), 1)
	for range 3 {
		s.Send(new(model.Step), 0)
		s.Propose(new(model.Step), 0)
		s.Run(new(model.Step), retry.Ending{Call: 0, Outcome: retry.Applied})
	}
	fmt.Println("applications:", s.Calls[0].Truth.Applications)
	// Output: applications: 1
}
