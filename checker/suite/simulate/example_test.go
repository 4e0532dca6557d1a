package simulate_test

import (
	"context"
	"fmt"

	"github.com/handoff-protocols/handoff/checker/suite/simulate"
)

func ExampleRun() {
	campaign := simulate.Run(context.Background(), simulate.Options{Seed: 1, Runs: 1})
	fmt.Println(campaign.Verdict, "after", campaign.Runs, "run")
	// Output: ok after 1 run
}
