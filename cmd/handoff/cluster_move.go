package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// follow waits until step says that the work is over, and shows its words meanwhile.
func (s session) follow(step func(api.Status) (progress string, over bool)) (api.Status, error) {
	show, done := s.progress()
	defer done()
	return s.WaitFor(s.wait, func(status api.Status) bool {
		progress, over := step(status)
		show(progress)
		return over
	})
}

func shardOf(status api.Status, id string) api.ShardStatus {
	if at := slices.IndexFunc(status.Shards, func(shard api.ShardStatus) bool { return shard.ID == id }); at >= 0 {
		return status.Shards[at]
	}
	return api.ShardStatus{}
}

func (c *cluster) moveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "move SHARD (GROUP | --abort)", Short: "Move a shard to another group while it is in use", Args: cobra.RangeArgs(1, 2),
		Example: "  handoff cluster move s0 g2\n  handoff cluster move s0 --abort",
	}
	abort := cmd.Flags().Bool("abort", false, "stop the shard's move, unless its destination activates first")
	detach := cmd.Flags().Bool("detach", false, "do not wait for the end")
	return c.asClient(cmd, folder.Admin, func(s session) error {
		if *abort == (len(s.args) == 2) {
			return errors.New("move takes a shard, and either a group or --abort")
		}
		begin := beginMove
		if *abort {
			begin = abortMove
		}
		epoch, wanted, err := begin(s)
		if err != nil || *detach {
			return err
		}
		return c.awaitMove(s, epoch, wanted)
	})
}

func beginMove(s session) (epoch uint64, owner string, err error) {
	epoch, err = s.Move(s.call, s.args[0], s.args[1])
	return epoch, s.args[1], err
}

func abortMove(s session) (epoch uint64, owner string, err error) {
	status, err := s.Status(s.call)
	if err != nil {
		return 0, "", err
	}
	shard := shardOf(status, s.args[0])
	return shard.Epoch, shard.Owner, s.AbortMove(s.call, s.args[0], shard.Epoch)
}

func (c *cluster) awaitMove(s session, epoch uint64, wanted string) error {
	id := s.args[0]
	status, err := s.follow(func(status api.Status) (string, bool) {
		if shard := shardOf(status, id); shard.Move != nil && shard.Epoch == epoch {
			return describeMove(shard), false
		}
		return "", true
	})
	if err != nil {
		return stillGoing(err, fmt.Sprintf("the move goes on; \"handoff cluster move %s --abort\" stops it", id))
	}
	if owner := shardOf(status, id).Owner; owner != wanted {
		return no(fmt.Errorf("the move ended with %s on %s", id, owner))
	}
	return c.WriteText(fmt.Sprintf("%s is on %s\n", id, wanted))
}

func (c *cluster) drainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "drain GROUP", Short: "Move every shard off a group, and give it no more", Args: cobra.ExactArgs(1),
		Example: "  handoff cluster drain g1\n  handoff cluster drain g1 --stop",
	}
	stop := cmd.Flags().Bool("stop", false, "let the group keep and take shards again")
	detach := cmd.Flags().Bool("detach", false, "do not wait for the end")
	return c.asClient(cmd, folder.Admin, func(s session) error {
		if *stop {
			return s.StopDraining(s.call, s.args[0])
		}
		if err := s.Drain(s.call, s.args[0]); err != nil || *detach {
			return err
		}
		return c.awaitDrain(s, s.args[0])
	})
}

func (c *cluster) awaitDrain(s session, group string) error {
	left := 0
	_, err := s.follow(func(status api.Status) (string, bool) {
		left = len(slices.DeleteFunc(status.Shards, func(shard api.ShardStatus) bool {
			return shard.Owner != group && (shard.Move == nil || shard.Move.To != group)
		}))
		return fmt.Sprintf("%s has %d shards left", group, left), left == 0 || !slices.Contains(status.Draining, group)
	})
	switch {
	case err != nil:
		return stillGoing(err, "the drain goes on")
	case left > 0:
		return no(fmt.Errorf("the drain was stopped with %d shards left", left))
	default:
		return c.WriteText(group + " is drained\n")
	}
}
