package register_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/register"
)

// A second copy of a call changes nothing.
func ExampleState_TakeEffect() {
	var s register.State
	s.Invoke(new(model.Step), 2)
	s.TakeEffect(new(model.Step), 2)
	s.TakeEffect(new(model.Step), 2)
	fmt.Println(s.Value)
	// Output: [2]
}
