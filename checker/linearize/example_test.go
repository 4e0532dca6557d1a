package linearize_test

import (
	"context"
	"fmt"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/linearize"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// A model of your own needs only Apply. This counter returns its new total.
func Example() {
	type add struct{ By int }
	counter := sequential.Model[int, add, int]{
		Name:  "counter",
		Apply: func(total int, in add) (int, int) { return total + in.By, total + in.By },
	}
	report := linearize.Check(context.Background(), counter, []linearize.Operation[add, int]{
		{Client: "ann", Key: "hits", Input: add{1}, Output: 1, Call: 0, Return: 10},
		{Client: "bob", Key: "hits", Input: add{5}, Outcome: linearize.InDoubt, Call: 5},
		{Client: "ann", Key: "hits", Input: add{1}, Output: 1, Call: 20, Return: 30},
	}, checker.Limits{})
	fmt.Println(report.Verdict)
	fmt.Println(report.Reason)
	// Output:
	// violation
	// key hits: {By:1} by ann at time 20 returned 1, but it could only have returned 2 or 7.
}
