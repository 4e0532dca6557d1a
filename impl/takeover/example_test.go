package takeover_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/impl/takeover"
)

// A driver feeds a core one input at a time and carries out the effects. Here a group is given a
// new shard, and then takes a write.
func ExampleGroup() {
	masters, group := takeover.NewMasters(takeover.DefaultConfig(), nil), takeover.NewGroup("east", takeover.DefaultConfig(), nil)
	var orders takeover.MasterEffects
	var fx takeover.Effects
	masters.Lead(&orders)
	group.Lead(&fx)

	fmt.Println(masters.Apply(takeover.Command{Op: takeover.CreateShard, Shard: "users", Group: "east"}, &orders))
	group.Receive(orders.Send[0], &fx)
	fmt.Println(group.AdmitWrite("users", &fx))

	group.Apply(fx.Propose[0], &fx) // once the group's log has committed it
	fmt.Println(group.AdmitWrite("users", &fx))

	fx.Reset()
	group.ApplyWrite("users", []takeover.Item{{Key: "ada", Value: []byte("1815")}}, &fx)
	fmt.Println("store", fx.Store[0].Items[0].Key, "as write", fx.Store[0].Record.Held.Sequence)
	// Output:
	// <nil>
	// not the owner
	// admitted
	// store ada as write 1
}
