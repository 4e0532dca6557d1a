package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// statusTimeout is long enough for an election.
const statusTimeout = 4 * time.Second

func (c *cluster) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show the members and the shard map; exit 0 only if the cluster can serve", Args: cobra.NoArgs,
		Example: "  handoff cluster status --json\n  handoff cluster status --wait --timeout 1m",
	}
	c.JSONFlag(cmd)
	wait := cmd.Flags().Bool("wait", false, "wait until the cluster can serve")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if *wait && c.imported == "" {
			c.awaitFolder(cmd.Context())
		}
	}
	return c.asClient(cmd, folder.Client, func(s session) error {
		status, err := c.fetchStatus(s, *wait)
		if errors.Is(err, api.ErrDenied) {
			return err
		} else if err != nil {
			status = c.statusWithoutMasters(err)
		}
		if c.JSON {
			err = report.JSON(c.Out, status)
		} else {
			err = c.WriteText(describeStatus(status))
		}
		if err == nil && !status.Serving {
			return no(errors.New("the cluster cannot serve: " + strings.Join(status.Problems, "; ")))
		}
		return err
	})
}

// awaitFolder gives an up that has only just been started the time to make the cluster's folder.
func (c *cluster) awaitFolder(ctx context.Context) {
	for deadline := time.Now().Add(statusTimeout); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(lookEvery) {
		if _, err := folder.Open(c.dir); !errors.Is(err, folder.ErrNoCluster) {
			return
		}
	}
}

func (c *cluster) fetchStatus(s session, wait bool) (api.Status, error) {
	if wait {
		return s.WaitFor(s.wait, func(status api.Status) bool { return status.Serving })
	}
	ctx, cancel := context.WithTimeout(s.call, cmp.Or(c.timeout, statusTimeout))
	defer cancel()
	return s.Status(ctx)
}

// statusWithoutMasters lists the members from the cluster's folder.
func (c *cluster) statusWithoutMasters(why error) api.Status {
	status := api.Status{Problems: []string{"the masters have no leader that answers: " + strings.TrimPrefix(why.Error(), "not applied: ")}}
	if f, err := c.folder(); err == nil && c.imported == "" {
		for _, m := range f.Present() {
			status.Members = append(status.Members, api.MemberStatus{Member: m.Member, Role: string(m.Identity().Role), State: api.Unknown})
		}
	}
	return status
}

func describeStatus(status api.Status) string {
	members := [][]string{{"NAME", "ROLE", "GROUP", "ADDRESS", "PID", "STATE"}}
	for _, m := range status.Members {
		state := []string{string(m.State)}
		for _, note := range []struct {
			holds bool
			text  string
		}{{m.Leader, "leader"}, {m.Leaving, "leaving"}, {slices.Contains(status.Draining, m.Group), "draining"}, {m.HTTP != "", "http://" + m.HTTP}} {
			if note.holds {
				state = append(state, note.text)
			}
		}
		members = append(members, []string{m.Name, m.Role, m.Group, m.Address, strings.TrimPrefix(strconv.Itoa(m.PID), "0"), strings.Join(state, ", ")})
	}
	return report.Columns(members) + describeShards(status.Shards)
}

func describeShards(shards []api.ShardStatus) string {
	if len(shards) == 0 {
		return ""
	}
	owned, moves := map[string][]string{}, ""
	for _, shard := range shards {
		owner := cmp.Or(shard.Owner, "none")
		if owned[owner] = append(owned[owner], shard.ID); shard.Move != nil {
			moves += report.Escape(describeMove(shard)) + "\n"
		}
	}
	rows := [][]string{{"OWNER", "SHARDS"}}
	for _, owner := range slices.Sorted(maps.Keys(owned)) {
		rows = append(rows, []string{owner, strings.Join(owned[owner], " ")})
	}
	return "\n" + report.Columns(rows) + moves
}

func describeMove(shard api.ShardStatus) string {
	phase := cmp.Or(shard.Move.Phase, "starting")
	if shard.Move.Aborting {
		phase = "aborting"
	}
	return fmt.Sprintf("%s is moving to %s: %s, %s sent", shard.ID, shard.Move.To, phase, humanize.IBytes(shard.Move.Sent))
}
