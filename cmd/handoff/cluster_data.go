package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

func (c *cluster) tableCommand() *cobra.Command {
	create := &cobra.Command{Use: "create NAME", Short: "Create a table", Example: "  handoff cluster table create users", Args: cobra.ExactArgs(1)}
	list := &cobra.Command{Use: "list", Short: "List the tables", Example: "  handoff cluster table list", Args: cobra.NoArgs}
	return commandGroup("table", "Create and list tables",
		c.asClient(create, folder.Client, func(s session) error { return s.CreateTable(s.call, s.args[0]) }),
		c.asClient(list, folder.Client, func(s session) error {
			schema, err := s.Schema(s.call)
			for _, table := range schema.Tables {
				err = cmp.Or(err, c.WriteText(report.Escape(table)+"\n"))
			}
			return err
		}))
}

func (c *cluster) putCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "put TABLE KEY [VALUE]", Short: "Set a key's value, which is standard input if none is given", Args: cobra.RangeArgs(2, 3),
		Example: "  handoff cluster put users ada London\n  handoff cluster put users ada < portrait.png",
	}
	var value []byte
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) { // before the time-out starts
		if len(args) == 3 {
			value = []byte(args[2])
		} else if value, err = io.ReadAll(io.LimitReader(os.Stdin, api.MaxValue+1)); len(value) > api.MaxValue {
			return fmt.Errorf("the value is longer than the limit of %d bytes", api.MaxValue)
		}
		return err
	}
	return c.asClient(cmd, folder.Client, func(s session) error { return s.Table(s.args[0]).Put(s.call, s.args[1], value) })
}

func (c *cluster) getCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "get TABLE KEY", Short: "Print a key's value", Args: cobra.ExactArgs(2),
		Example: "  handoff cluster get users ada\n  handoff cluster get users ada --raw > portrait.png",
	}
	raw := cmd.Flags().Bool("raw", false, "add no newline")
	return c.asClient(cmd, folder.Client, func(s session) error {
		value, err := s.Table(s.args[0]).Get(s.call, s.args[1])
		if err != nil {
			return err
		}
		if !*raw {
			value = append(value, '\n')
		}
		return c.writeData(value)
	})
}

func (c *cluster) deleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete TABLE KEY", Short: "Delete a key", Example: "  handoff cluster delete users ada", Args: cobra.ExactArgs(2)}
	return c.asClient(cmd, folder.Client, func(s session) error { return s.Table(s.args[0]).Delete(s.call, s.args[1]) })
}

func (c *cluster) keysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "keys TABLE [PREFIX]", Short: "List a table's keys in order, one a line, with invisible characters escaped",
		Example: "  handoff cluster keys users a", Args: cobra.RangeArgs(1, 2),
	}
	return c.asClient(cmd, folder.Client, func(s session) error {
		if _, err := s.Schema(s.call); err != nil { // a long listing has no time-out, but a cluster that is down has
			return err
		}
		out := bufio.NewWriter(c.Out)
		for key, err := range s.Table(s.args[0]).Keys(s.wait, append(s.args, "")[1]) {
			if err == nil {
				_, err = out.WriteString(report.Escape(key) + "\n")
			}
			if err != nil {
				return cmp.Or(out.Flush(), err)
			}
		}
		return out.Flush()
	})
}
