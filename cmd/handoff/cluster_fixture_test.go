//go:build unix

package main

import (
	"archive/zip"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// Each archive in testdata/clusters holds the data folders and the history of a cluster that some
// release left behind. Never change or delete one: when a format changes, add another.
var newFixture = flag.String("new-cluster-fixture", "", "write testdata/clusters/NAME.zip with this version")

func TestClustersOfEveryReleaseOpen(t *testing.T) {
	archives, _ := filepath.Glob("testdata/clusters/*.zip")
	if len(archives) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			c := newCluster(t)
			c.unpack(archive)
			if output, err := c.replay(); err != nil {
				t.Fatalf("the old history: %v\n%s", err, output)
			}
			c.up()
			c.script(
				line{0, "table list", "empty\nusers\n"},
				line{0, "drain g1", "g1 is drained"},
				line{1, "get users deleted", "not found"},
				line{0, "task output said", "hello\n"},
				line{1, "task output running", "interrupted"},
			)
			for i := range fixtureKeys {
				c.script(line{0, fmt.Sprint("get users key", i), fmt.Sprintf("value%d, more\n", i)})
			}
			c.check(errors.Join(c.Close(), c.endAll(syscall.SIGINT)))
			// The steps of the old history and its continuation are one run. Their operations can be
			// put in order only on the boot that wrote the fixture, so the script has checked the values.
			output, err := c.replay()
			if err != nil && (!strings.Contains(output, "timed by several clocks") || !strings.Contains(output, "steps by themselves: ok")) {
				t.Errorf("the continued history: %v\n%s", err, output)
			}
		})
	}
}

const fixtureKeys = 8

// unpack gives the cluster a new authority, since a fixture holds no secret.
func (c *realCluster) unpack(archive string) {
	files, err := zip.OpenReader(archive)
	c.check(err)
	defer files.Close()
	c.check(os.CopyFS(c.dir, files))
	f, err := folder.Open(c.dir)
	c.check(err)
	fresh, err := folder.Init(c.TempDir(), f.Config)
	c.check(err)
	for _, name := range []string{"authority.pem", "credentials"} {
		c.check(os.Rename(filepath.Join(fresh.Path, name), filepath.Join(c.dir, name)))
	}
}

// The fixture is killed in the middle of things: with moves open, mutations logged and a task running.
func TestWriteClusterFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("pass -new-cluster-fixture NAME to write one")
	}
	c := startCluster(t, "--masters", "1", "--group-size", "1", "--shards", "4", "--allow", "echo", "--allow", "sleep")
	users := c.Table("users")
	c.check(errors.Join(c.CreateTable(c.ctx, "users"), c.CreateTable(c.ctx, "empty")))
	c.script(line{0, "task run --id said echo hello", ""}, line{0, "task run --detach --id running --node n1 sleep 1000", ""})
	c.script(line{0, "move s1 g1", ""}, line{0, "move s3 g1", ""}, line{0, "put users deleted x", ""}, line{0, "delete users deleted", ""})
	for i := range fixtureKeys {
		c.check(users.Put(c.ctx, fmt.Sprint("key", i), fmt.Append(nil, "value", i)))
	}
	c.signal(syscall.SIGSTOP, c.members("g2")...)
	c.check(c.Drain(c.ctx, "g1"))
	c.await(func(s api.Status) bool { return s.Shards[3].Move != nil && s.Shards[3].Move.Phase == "sending" })
	for i := range fixtureKeys {
		c.check(users.Append(c.ctx, fmt.Sprint("key", i), []byte(", more")))
	}
	c.check(c.Close())
	c.killAll()

	for _, name := range []string{"authority.pem", "credentials", "logs", "tasks"} {
		c.check(os.RemoveAll(filepath.Join(c.dir, name)))
	}
	file, err := os.OpenFile(filepath.Join("testdata", "clusters", *newFixture+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	c.check(err)
	archive := zip.NewWriter(file)
	c.check(cmp.Or(archive.AddFS(os.DirFS(c.dir)), archive.Close(), file.Close()))
}
