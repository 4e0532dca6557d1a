package torture_test

import (
	"context"
	"fmt"
	"time"

	"github.com/handoff-protocols/handoff/checker/suite/torture"
)

// With a new folder, this would kill, pause and partition a cluster for a minute. It refuses one
// that holds anything, so it can never be turned on a cluster that is in use.
func ExampleRun() {
	result := torture.Run(context.Background(), torture.Options{
		Program: []string{"handoff", "cluster"}, Duration: time.Minute, Rate: torture.DefaultRate, Dir: "../torture",
	})
	fmt.Println(result.Verdict, result.Reason)
	// Output: error ../torture is not empty, and torture needs a cluster of its own
}
