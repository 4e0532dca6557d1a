package sim_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/handoff-protocols/handoff/impl/sim"
)

// The masters' leader crashes while clients are at work.
func ExampleRun() {
	outcome, err := sim.Run(context.Background(), sim.Schedule{
		Seed: 1, Length: 10_000,
		Shape: sim.Shape{Masters: 3, Groups: 1, Replicas: 3, Shards: 2, Clients: 2, Keys: 4, Latency: 2},
		Steps: []sim.Step{
			{At: 4000, Do: sim.Calls, Amount: 50, For: 4000},
			{At: 5000, Do: sim.Crash, Group: "masters", Seat: sim.Leader, For: 2000},
		},
	}, sim.Options{History: io.Discard})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("crashes:", outcome.Faults[sim.Crash], "broken:", outcome.Broken)
	// Output: crashes: 1 broken: <nil>
}
