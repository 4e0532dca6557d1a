package bootstrap_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/impl/bootstrap"
)

// The first node of a cluster has no peer, so it gets the schema from the masters.
func Example() {
	var atMasters bootstrap.MasterEffects
	masters := bootstrap.NewMasters("m0", bootstrap.DefaultConfig(), bootstrap.Schema{}, 0)
	masters.Lead(&atMasters)
	version, _ := masters.Apply(bootstrap.Change{Table: bootstrap.Table{Name: "users"}}, &atMasters)
	masters.Advance(1, &atMasters)

	var atNode bootstrap.Effects
	node := bootstrap.StartNode("n0", 1, bootstrap.DefaultConfig(), nil, &atNode)
	masters.Receive(atNode.Send[0], &atMasters) // the node asks for its target
	masters.Confirmed(1, &atMasters)            // a quorum says that one entry is committed
	node.Receive(atMasters.Send[0], &atNode)
	masters.Receive(atNode.Send[1], &atMasters) // the node pulls
	node.Receive(atMasters.Transfers[0], &atNode)
	masters.Transferred("n0")
	fmt.Println(node.Lookup("users", version, &atNode))

	node.Saved(&atNode) // the driver has written atNode.Save
	fmt.Println(node.Lookup("users", version, &atNode))
	// Output:
	// {  0} the node does not yet have the schema that the request needs
	// {users  1} <nil>
}
