package registration_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/registration"
)

// Actions are plain methods. Authenticating again costs no task.
func ExampleState_Authenticate() {
	s := registration.Spec(registration.Definition.Bounds).Init
	s.Authenticate(new(model.Step), registration.Hello{Session: 1})
	s.Register(new(model.Step), registration.Report{Session: 1})
	s.Place(new(model.Step), 0)
	s.Authenticate(new(model.Step), registration.Hello{Session: 2})
	fmt.Println(s.Slots[0].Table.Status)
	// Output: launching
}
