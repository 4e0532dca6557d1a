package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/executor"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/server"
)

// connect starts a small cluster inside this process. Its tasks shout their arguments.
func connect() (c *client.Client, stop func()) {
	shout := executor.Func(func(_ context.Context, task executor.Task) executor.Result {
		return executor.Result{Output: []byte(strings.ToUpper(strings.Join(task.Args, " ")))}
	})
	path := must(os.MkdirTemp("", "handoff"))
	cluster := must(server.StartCluster(path, folder.Shape{Masters: 1, Groups: 1, GroupSize: 1}, server.Options{Executor: shout}))
	c = must(client.Open(path, folder.Client))
	return c, func() { check(errors.Join(c.Close(), cluster.Stop(), os.RemoveAll(path))) }
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	c, stop := connect()
	defer stop()
	ctx := context.Background()

	check(c.CreateTable(ctx, "users"))
	users := c.Table("users")
	check(users.Put(ctx, "ada", []byte("London")))
	check(users.Append(ctx, "ada", []byte(", 1815")))
	check(users.Put(ctx, "alan", []byte("London, 1912")))

	for key, err := range users.Keys(ctx, "a") {
		check(err)
		fmt.Printf("%s: %s\n", key, must(users.Get(ctx, key)))
	}
	// Output:
	// ada: London, 1815
	// alan: London, 1912
}

func ExampleTable_CompareAndSet() {
	c, stop := connect()
	defer stop()
	ctx := context.Background()
	check(c.CreateTable(ctx, "locks"))
	locks := c.Table("locks")

	check(locks.Create(ctx, "printer", []byte("free")))
	for _, name := range []string{"first", "second"} {
		err := locks.CompareAndSet(ctx, "printer", []byte("free"), []byte(name))
		fmt.Println(name, errors.Is(err, api.ErrMismatch), errors.Is(err, api.ErrNotApplied))
	}
	// Output:
	// first false false
	// second true true
}

func ExampleClient_Submit() {
	c, stop := connect()
	defer stop()
	ctx := context.Background()

	id := must(c.Submit(ctx, api.TaskSpec{Command: "shout", Args: []string{"hello"}}))
	task := must(c.Wait(ctx, id))
	fmt.Printf("%s on %s: %s\n", task.Status, task.Node, task.Result.Output)
	// Output: finished on n1: HELLO
}

func ExampleClient_Export() {
	c, stop := connect()
	defer stop()
	ctx := context.Background()
	secret := must(c.Export(ctx, time.Hour))

	// In another process:
	job := must(client.New(must(client.Import(secret))))
	defer job.Close()
	check(job.CreateTable(ctx, "results"))
	fmt.Println(must(job.Schema(ctx)).Tables)
	// Output: [results]
}
