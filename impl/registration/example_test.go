package registration_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/impl/registration"
)

// A node registers and runs one task. Here every proposal commits at once, every message arrives,
// and nothing is stored.
func Example() {
	config := registration.DefaultConfig()
	masters := registration.NewMasters(config, registration.Registry{})
	node := registration.NewNode(registration.NodeID{Name: "n1", Incarnation: 1}, config, registration.Stored{})
	var mfx registration.MasterEffects
	var fx registration.Effects

	masters.Lead(1, &mfx)
	mfx.Propose = append(mfx.Propose, registration.Command{Op: registration.SubmitTask, Task: "greet", Payload: []byte("hello")})
	node.Start(&fx)
	for len(fx.Send)+len(fx.Start) > 0 {
		for _, job := range fx.Start {
			node.Exited(job.Seat, registration.Result{Output: job.Payload}, &fx)
		}
		for _, message := range fx.Send {
			masters.Receive(message, &mfx)
		}
		fx.Reset()
		for _, command := range mfx.Propose {
			if err := masters.Apply(command, &mfx); err != nil {
				fmt.Println(err)
			}
		}
		for _, change := range mfx.Tasks {
			if fmt.Println(change.ID, "is", change.Status()); change.Result != nil {
				fmt.Printf("it said %s\n", change.Result.Output)
			}
		}
		for _, message := range mfx.Send {
			node.Receive(message, &fx)
		}
		mfx.Reset()
	}
	// Output:
	// greet is queued
	// greet is launching
	// greet is running
	// greet is finished
	// it said hello
}
