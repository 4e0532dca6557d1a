package workload_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/impl/workload"
)

// The calls depend on how the earlier ones ended: no key is used until there is a table.
func ExampleGenerator() {
	g := workload.New(1, workload.Config{Mix: workload.Mix{workload.Put: 1}})
	first := g.Next()
	g.Ended(first, "", nil)
	fmt.Println(first.Kind == workload.CreateTable, g.Next().Table == first.Table)
	// Output: true true
}
