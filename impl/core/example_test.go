package core_test

import (
	"fmt"
	"time"

	"github.com/handoff-protocols/handoff/impl/core"
)

func ExampleBackoff() {
	var backoff core.Backoff
	for range 4 {
		fmt.Println(backoff.Next(core.Delays{Min: 300 * time.Millisecond, Max: time.Second}))
	}
	// Output:
	// 300ms
	// 600ms
	// 1s
	// 1s
}
