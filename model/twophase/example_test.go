package twophase_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// Actions are plain methods. The coordinator commits only once it has heard from every manager.
func ExampleState_Commit() {
	s := twophase.Spec(twophase.Bounds{Managers: 2}).Init
	for manager := range twophase.Manager(2) {
		s.Prepare(new(model.Step), manager)
		s.Hear(new(model.Step), manager)
		s.Commit(new(model.Step))
		fmt.Println(s.Coordinator)
	}
	// Output:
	// working
	// committed
}
