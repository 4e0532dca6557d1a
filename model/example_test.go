package model_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
)

// Lock is a lock that two clients take without looking twice.
type Lock struct {
	SawFree, Holds model.Set[uint8]
}

func (s *Lock) Look(t *model.Step, client uint8) {
	if t.Need("the lock is free", s.Holds.Len() == 0) {
		s.SawFree.Add(client)
	}
}

func (s *Lock) Take(t *model.Step, client uint8) {
	if t.Need("the client saw it free", s.SawFree.Has(client)) {
		s.Holds.Add(client)
	}
}

// A spec is a state, its actions and its rules. Package checktest checks one in a line.
func Example() {
	clients := model.Range[uint8](2)
	spec := model.Spec[Lock]{
		Name: "lock",
		Actions: model.Actions(
			model.ForEach("Look", (*Lock).Look, clients),
			model.ForEach("Take", (*Lock).Take, clients),
		),
		Rules: model.Rules(
			model.Always("one client holds the lock", func(s *Lock) bool { return s.Holds.Len() <= 1 }),
		),
	}
	_, err := spec.Compile()
	fmt.Println(len(spec.Actions), "actions, error:", err)
	// Output: 2 actions, error: <nil>
}
