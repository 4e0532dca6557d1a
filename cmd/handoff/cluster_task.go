package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

func (c *cluster) taskCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the tasks, oldest first", Example: "  handoff cluster task list --json", Args: cobra.NoArgs}
	c.JSONFlag(list)
	cancel := &cobra.Command{Use: "cancel ID", Short: "Ask for a task to end", Example: "  handoff cluster task cancel nightly", Args: cobra.ExactArgs(1)}
	output := &cobra.Command{Use: "output ID", Short: "Wait for a task to end, and print its output", Example: "  handoff cluster task output nightly", Args: cobra.ExactArgs(1)}
	return commandGroup("task", "Run commands that the nodes' operators have allowed",
		c.runTaskCommand(),
		c.asClient(list, folder.Client, c.listTasks),
		c.asClient(cancel, folder.Client, func(s session) error { return s.Cancel(s.call, s.args[0]) }),
		c.asClient(output, folder.Client, func(s session) error {
			if _, err := s.Task(s.call, s.args[0]); err != nil {
				return err
			}
			return c.awaitTask(s, s.args[0])
		}))
}

func (c *cluster) runTaskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run [flags] COMMAND [ARG...]", Short: "Run a task, wait for it, and print its output", Args: cobra.MinimumNArgs(1),
		Example: "  handoff cluster task run echo hello\n  handoff cluster task run --detach --id nightly backup --all",
	}
	var spec api.TaskSpec
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&spec.ID, "id", "", "name the task (default a random name)")
	cmd.Flags().StringVar(&spec.Node, "node", "", "run it on this node (default one with a free slot)")
	detach := cmd.Flags().Bool("detach", false, "print the task's ID, and do not wait")
	return c.asClient(cmd, folder.Client, func(s session) error {
		spec.Command, spec.Args = s.args[0], s.args[1:]
		switch id, err := s.Submit(s.call, spec); {
		case err != nil:
			return fmt.Errorf("task %s: %w", id, err)
		case *detach:
			return c.WriteText(report.Escape(id) + "\n")
		default:
			return c.awaitTask(s, id)
		}
	})
}

func (c *cluster) awaitTask(s session, id string) error {
	task, err := s.Wait(s.wait, id)
	if err != nil {
		return stillGoing(err, "task "+id+" goes on")
	}
	result := cmp.Or(task.Result, &api.TaskResult{})
	if result.Truncated {
		fmt.Fprintln(os.Stderr, "handoff: the start of the output was dropped")
	}
	if err := c.writeData(result.Output); err != nil || task.Status == api.Finished {
		return err
	}
	if why := cmp.Or(result.Error, exitCode(task)); why != "" {
		return no(fmt.Errorf("task %s: %s: %s", id, task.Status, why))
	}
	return no(fmt.Errorf("task %s: %s", id, task.Status))
}

func exitCode(task api.Task) string {
	if task.Result == nil || task.Result.Error != "" {
		return ""
	}
	return "exit status " + strconv.Itoa(task.Result.ExitCode)
}

func (c *cluster) listTasks(s session) error {
	rows := [][]string{{"ID", "STATUS", "NODE", "RESULT", "COMMAND"}}
	for task, err := range s.Tasks(s.call) {
		if err == nil && c.JSON {
			err = report.JSON(c.Out, task)
		}
		if err != nil {
			return err
		}
		rows = append(rows, []string{task.ID, string(task.Status), task.Node, exitCode(task), report.Command(append([]string{task.Command}, task.Args...)...)})
	}
	if c.JSON {
		return nil
	}
	return c.WriteText(report.Columns(rows))
}
