package bootstrap_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/bootstrap"
)

// Actions are plain methods. A joiner serves only once it has saved its target version.
func ExampleState_Serve() {
	s := bootstrap.Spec(bootstrap.Definition.Bounds).Init
	s.Change(new(model.Step), 1)
	s.Start(new(model.Step), bootstrap.Boot{Incarnation: 1})
	s.LearnTarget(new(model.Step), bootstrap.Target{Incarnation: 1, Version: 1})
	s.Accept(new(model.Step), bootstrap.Schema{Version: 1})
	s.Serve(new(model.Step))
	fmt.Println(s.Node.Phase)

	s.Save(new(model.Step))
	s.Serve(new(model.Step))
	fmt.Println(s.Node.Phase)
	// Output:
	// pulling
	// serving
}
