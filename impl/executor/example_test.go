//go:build unix

package executor_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/handoff-protocols/handoff/impl/executor"
)

func Example() {
	dir, err := os.MkdirTemp("", "tasks")
	if err != nil {
		log.Fatal(err)
	}
	commands, err := executor.New(executor.Config{Dir: dir, Allow: map[string]string{"say": "echo"}})
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	said := commands.Run(context.Background(), executor.Task{ID: "1", Command: "say", Args: []string{"$HOME; *"}})
	fmt.Printf("%d %s", said.ExitCode, said.Output)
	fmt.Println(commands.Run(context.Background(), executor.Task{ID: "2", Command: "date"}).Err)
	// Output:
	// 0 $HOME; *
	// the command "date" is not allowed on this node, which allows ["say"]: its operator can add it with --allow NAME=PROGRAM
}
