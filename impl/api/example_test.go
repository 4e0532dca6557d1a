package api_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/impl/api"
)

func ExampleTaskStatus_Final() {
	for _, status := range []api.TaskStatus{api.Running, api.Unreachable, api.Interrupted} {
		fmt.Println(status, status.Final())
	}
	// Output:
	// running false
	// unreachable false
	// interrupted true
}

func ExampleMember_CheckAddress() {
	for _, address := range []string{"db1.internal:7000", "[::1]:7000", "db1.internal", "db1:http"} {
		fmt.Println(api.Member{Name: "n1", Address: address}.CheckAddress())
	}
	// Output:
	// <nil>
	// <nil>
	// n1: an address must be HOST:PORT, not "db1.internal"
	// n1: an address must be HOST:PORT, not "db1:http"
}
