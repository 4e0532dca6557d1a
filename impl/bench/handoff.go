package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/server"
)

// serveMembers runs members with the default options until the process is told to end.
func serveMembers(path, profiles string, names []string) error {
	f, err := folder.Open(path)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return profiled(profiles, names[0], func() error {
		err := inParallel(8, len(names), func(_, n int) error { return serveMember(f, names[n]) })
		if err == nil {
			<-ctx.Done()
		}
		return err
	})
}

func serveMember(f *folder.Folder, name string) error {
	member, err := server.Start(f, name, server.Options{Allow: map[string]string{"true": "true"}})
	if err != nil {
		return err
	}
	go func() {
		if err := member.Wait(); !errors.Is(err, server.ErrRemoved) {
			fmt.Fprintln(os.Stderr, name, "has stopped:", err)
		}
	}()
	return nil
}

// cluster is a handoff cluster with one table.
type cluster struct {
	*bench
	folder  *folder.Folder
	members map[string]*process
	admin   *client.Client
	clients []*client.Client
}

const tableName = "bench"

// newCluster makes a cluster's folder and its clients, and starts nothing.
func (b *bench) newCluster(shape folder.Shape) (*cluster, error) {
	path, err := os.MkdirTemp(b.dir, "handoff")
	if err != nil {
		return nil, err
	}
	c := &cluster{bench: b, members: map[string]*process{}, clients: make([]*client.Client, b.connections)}
	if c.folder, err = folder.OpenLocal(path, shape); err != nil {
		return nil, err
	}
	for i := range c.clients {
		if c.clients[i], err = client.Open(path, folder.Client); err != nil {
			return nil, err
		}
	}
	c.admin, err = client.Open(path, folder.Admin)
	return c, err
}

func (b *bench) startCluster(shape folder.Shape) (*cluster, error) {
	c, err := b.newCluster(shape)
	if err != nil {
		return nil, err
	}
	for _, m := range c.folder.Members {
		if err := c.start(m.Name); err != nil {
			return nil, err
		}
	}
	if err := c.ready(); err != nil {
		return nil, err
	}
	return c, c.admin.CreateTable(b.ctx, tableName)
}

// start runs members in one process.
func (c *cluster) start(names ...string) (err error) {
	c.members[names[0]], err = startProcess(append([]string{thisProgram, serveHandoff, c.folder.Path, c.profiles}, names...)...)
	return err
}

// until waits for the status to be as wanted.
func (c *cluster) until(wanted func(api.Status) bool) error {
	return c.await(func() error {
		status, err := c.admin.Status(c.ctx)
		if err == nil && !wanted(status) {
			return fmt.Errorf("the cluster stays at %.2000s", fmt.Sprintf("%+v", status))
		}
		return err
	})
}

func (c *cluster) ready() error {
	return c.until(func(status api.Status) bool {
		return status.Serving && !slices.ContainsFunc(status.Members, func(m api.MemberStatus) bool { return m.State != api.Ready || m.Leaving })
	})
}

func (c *cluster) leaderOf(group string) (leader *process, err error) {
	err = c.until(func(status api.Status) bool {
		for _, m := range status.Members {
			if m.Group == group && m.Leader {
				leader = c.members[m.Name]
			}
		}
		return leader != nil
	})
	return leader, err
}

func (c *cluster) leader() (*process, error) { return c.leaderOf("g1") }
func (c *cluster) name() string              { return "handoff" }
func (c *cluster) servers() []*process       { return slices.Collect(maps.Values(c.members)) }

func (c *cluster) table(caller int) client.Table {
	return c.clients[caller%len(c.clients)].Table(tableName)
}

func (c *cluster) put(ctx context.Context, caller int, key string, value []byte) error {
	return c.table(caller).Put(ctx, key, value)
}

func (c *cluster) get(ctx context.Context, caller int, key string) ([]byte, error) {
	return c.table(caller).Get(ctx, key)
}

// insist is a plain put: the client itself goes on through a failure, and any error fails the run.
func (c *cluster) insist(ctx context.Context, caller int, key string, value []byte) (doubts int, err error) {
	return 0, c.put(ctx, caller, key, value)
}

// move moves the first shard from one of the first two groups to the other.
func (c *cluster) move() error {
	status, err := c.admin.Status(c.ctx)
	if err != nil {
		return err
	}
	to := map[string]string{"g1": "g2", "g2": "g1"}[status.Shards[0].Owner]
	if _, err := c.admin.Move(c.ctx, "s0", to); err != nil {
		return err
	}
	return c.until(func(status api.Status) bool { return status.Shards[0].Owner == to })
}

func (c *cluster) count() (keys int, err error) {
	for _, err = range c.table(0).Keys(c.ctx, "") {
		keys++
	}
	return keys, err
}

func (c *cluster) close() {
	for _, open := range append(c.clients, c.admin) {
		open.Close()
	}
	var ending sync.WaitGroup
	for _, p := range c.members {
		ending.Go(func() { p.end(syscall.SIGTERM) }) // so that it writes its profile
	}
	ending.Wait()
	os.RemoveAll(c.folder.Path)
}
