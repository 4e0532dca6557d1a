package server_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/server"
)

func ExampleStartCluster() {
	if err := moveAShard(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: s0 is on g2
}

func moveAShard(ctx context.Context) error {
	path, err := os.MkdirTemp("", "handoff")
	if err != nil {
		return err
	}
	defer os.RemoveAll(path)
	cluster, err := server.StartCluster(path, folder.Shape{Masters: 1, GroupSize: 1}, server.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = cluster.Stop() }()

	admin, err := client.Open(path, folder.Admin)
	if err != nil {
		return err
	}
	defer admin.Close()
	if _, err := admin.WaitFor(ctx, func(s api.Status) bool { return s.Serving }); err != nil {
		return err
	}
	if _, err := admin.Move(ctx, "s0", "g2"); err != nil {
		return err
	}
	status, err := admin.WaitFor(ctx, func(s api.Status) bool { return s.Shards[0].Move == nil })
	if err == nil {
		fmt.Println(status.Shards[0].ID, "is on", status.Shards[0].Owner)
	}
	return err
}
