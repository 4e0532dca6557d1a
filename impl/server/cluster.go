package server

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-protocols/handoff/impl/folder"
)

// Cluster is a whole cluster inside this process, with real disks and real connections.
type Cluster struct {
	Folder *folder.Folder
	// Members are those that were started. Stop stops whatever is here.
	Members map[string]*Member
}

// StartCluster opens the cluster in a folder as [folder.OpenLocal] does, and starts every member.
// A client's calls wait until it serves.
func StartCluster(path string, shape folder.Shape, options Options) (*Cluster, error) {
	f, err := folder.OpenLocal(path, shape)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Folder: f, Members: map[string]*Member{}}
	for _, m := range f.Present() {
		member, err := Start(f, m.Name, options)
		if err != nil {
			return nil, errors.Join(err, c.Stop())
		}
		c.Members[m.Name] = member
	}
	return c, nil
}

// Stop stops every member, and returns an error if one had failed.
func (c *Cluster) Stop() error {
	var all errgroup.Group
	for _, name := range slices.Sorted(maps.Keys(c.Members)) {
		all.Go(func() error {
			if err := c.Members[name].Stop(); err != nil && !errors.Is(err, ErrRemoved) {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	return all.Wait()
}
