package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// parseMembers reads NAME=HOST:PORT. A bare NAME gets a free port on loopback, if the cluster is local.
func parseMembers(group string, words []string, local bool) ([]api.Member, error) {
	free, err := folder.FreeAddresses(len(words))
	members := make([]api.Member, len(words))
	for i, word := range words {
		name, address, given := strings.Cut(word, "=")
		if !given && (!local || err != nil) {
			return nil, cmp.Or(err, fmt.Errorf("%q has no address: write %s=HOST:PORT", word, name))
		} else if !given {
			address = free[i]
		}
		members[i] = api.Member{Name: name, Group: group, Address: address}
	}
	return members, nil
}

func (c *cluster) initCommand() *cobra.Command {
	var config folder.Config
	var masters, groups []string
	cmd := &cobra.Command{
		Use: "init", Short: "Make the folder of a new cluster on real hosts, with its own authority and credentials", Args: cobra.NoArgs,
		Example: "  handoff cluster init --masters m1=a:7000,m2=b:7000,m3=c:7000 --group g1:n1=a:7001,n2=b:7001,n3=c:7001",
		RunE: func(*cobra.Command, []string) error {
			if len(masters) == 0 || len(groups) == 0 {
				return errors.New("init needs --masters and --group; for a cluster on this machine, \"handoff cluster up\" is enough")
			}
			for _, group := range append([]string{api.Masters + ":" + strings.Join(masters, ",")}, groups...) {
				name, words, named := strings.Cut(group, ":")
				if !named || strings.Contains(name, "=") {
					return fmt.Errorf("%q does not start with the group's name: write GROUP:NAME=HOST:PORT", group)
				}
				members, err := parseMembers(name, strings.Split(words, ","), false)
				if err != nil {
					return err
				}
				config.Add(true, members...)
			}
			_, err := folder.Init(c.dir, config)
			return err
		},
	}
	cmd.Flags().StringSliceVar(&masters, "masters", nil, "the masters, as `NAME=HOST:PORT,...`")
	cmd.Flags().StringArrayVar(&groups, "group", nil, "a replica group, as `GROUP:NAME=HOST:PORT,...`; repeat it for each")
	shapeFlags(cmd, &config.Shards, &config.Record)
	return cmd
}

func shapeFlags(cmd *cobra.Command, shards *int, record *bool) {
	cmd.Flags().IntVar(shards, "shards", folder.DefaultShards, "the number of shards of a new cluster, for good")
	cmd.Flags().BoolVar(record, "record", false, "make a new cluster whose processes and clients all record histories")
}

// enrol tells the masters of new members, and then lists them in the folder with credentials of their own.
func (c *cluster) enrol(s session, group string, words []string, founders bool, tell func([]api.Member) error) error {
	f, err := c.folder()
	if err != nil {
		return err
	}
	members, err := parseMembers(group, words, folder.IsLoopback(f.Masters()[0].Address))
	if err != nil {
		return err
	}
	add := func(config *folder.Config) { config.Add(founders, members...) }
	if err := f.CheckEdit(add); err != nil {
		return err
	}
	// The masters may know them from an earlier try whose outcome was unknown.
	if err := tell(members); err != nil && (!errors.Is(err, api.ErrExists) || !listsMember(s, members[0])) {
		return err
	}
	for _, m := range members {
		fmt.Fprintf(os.Stderr, "%s is expected at %s. \"handoff cluster up\" starts it; on another host, start it from \"handoff cluster credentials bundle %[1]s FOLDER\".\n", m.Name, m.Address)
	}
	return f.Edit(add)
}

func listsMember(s session, wanted api.Member) bool {
	status, _ := s.Status(s.call)
	m, listed := status.Member(wanted.Name)
	return listed && m.Group == wanted.Group
}

func (c *cluster) addGroupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add-group GROUP NAME[=HOST:PORT]...", Short: "Add a replica group, to which shards can then be moved", Args: cobra.RangeArgs(2, 1+folder.MaxGroupSize),
		Example: "  handoff cluster add-group g3 n7=d:7001 n8=e:7001 n9=f:7001",
	}
	return c.asClient(cmd, folder.Admin, func(s session) error {
		return c.enrol(s, s.args[0], s.args[1:], true, func(members []api.Member) error { return s.AddGroup(s.call, members) })
	})
}

func (c *cluster) replaceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replace OLD NEW[=HOST:PORT]", Short: "Put a new master or node in the place of one that may be dead", Args: cobra.ExactArgs(2),
		Example: "  handoff cluster replace n2 n7=d:7001",
	}
	detach := cmd.Flags().Bool("detach", false, "do not wait for the end")
	return c.asClient(cmd, folder.Admin, func(s session) error {
		old := s.args[0]
		status, err := s.Status(s.call)
		if err != nil {
			return err
		}
		leaving, listed := status.Member(old)
		if !listed {
			return no(fmt.Errorf("there is no member %q", old))
		}
		err = c.enrol(s, leaving.Group, s.args[1:], false, func(members []api.Member) error { return s.Replace(s.call, old, members[0]) })
		if err != nil || *detach {
			return err
		}
		return c.awaitRemoval(s, old)
	})
}

func (c *cluster) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Take a node or a master out of the cluster for good, with nobody in its place", Args: cobra.ExactArgs(1),
		Example: "  handoff cluster drain g1\n  handoff cluster remove n1",
	}
	return c.asClient(cmd, folder.Admin, func(s session) error {
		err := s.Remove(s.call, s.args[0])
		if f, _ := c.folder(); errors.Is(err, api.ErrNotFound) && f != nil && f.Find(s.args[0]) != nil {
			err = nil // only the folder has yet to hear of it
		}
		if err != nil {
			return err
		}
		return c.awaitRemoval(s, s.args[0])
	})
}

func (c *cluster) awaitRemoval(s session, name string) error {
	_, err := s.follow(func(status api.Status) (string, bool) {
		_, listed := status.Member(name)
		return "waiting for " + name + " to leave its group", !listed
	})
	if err != nil {
		return stillGoing(err, name+" will leave once its group has a quorum without it")
	}
	f, err := c.folder()
	if err == nil && f.Find(name) != nil {
		err = f.Edit(func(config *folder.Config) { config.Find(name).Removed = true })
	}
	return cmp.Or(err, c.WriteText(name+" is removed\n"))
}
