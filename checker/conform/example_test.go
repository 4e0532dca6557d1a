package conform_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/twophase"
)

func Example() {
	c := conform.New(conform.To(twophase.Spec(twophase.Bounds{Managers: 2})))
	defer c.Close()
	for i, action := range []string{"Prepare", "Hear", "LearnCommit"} {
		step := histories.Step{Spec: "twophase", Instance: "order-7", Action: action, Args: []histories.Arg{histories.Text("manager", "m0")}}
		c.Step(histories.Position{File: "run.jsonl", Line: i + 2}, step)
	}
	fmt.Println(c.Result().Reason)
	// Output: run.jsonl:4: twophase "order-7": the spec allows LearnCommit(manager=m0) only if Commit was sent
}
