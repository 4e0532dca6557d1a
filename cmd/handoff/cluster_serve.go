package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/suite/torture"
	"github.com/handoff-protocols/handoff/impl/server"
)

// memberCommand returns the command that runs one master or one node.
func (c *cluster) memberCommand(role string) *cobra.Command {
	var options server.Options
	var allow []string
	var level slog.Level
	var supervised bool
	var proxy string
	cmd := &cobra.Command{
		Use: role + " NAME", Short: "Run one " + role + " in the foreground", Args: cobra.ExactArgs(1),
		Example: fmt.Sprintf("  handoff cluster %s %c1 --dir /var/lib/handoff --http :9100", role, role[0]),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Allow = parseAllowed(allow)
			options.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
			if proxy != "" {
				options.Dial = torture.Dial(proxy, args[0])
			}
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			if supervised {
				go func() {
					_, _ = io.Copy(io.Discard, os.Stdin)
					cancel()
				}()
			}
			return c.serve(ctx, role, args[0], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", "", "listen at this `address` (default the member's own in cluster.json)")
	flags.StringVar(&options.HTTP, "http", "", "serve /metrics, /healthz and /readyz at this `address`, without authentication")
	flags.TextVar(&level, "log-level", slog.LevelInfo, "debug, info, warn or error")
	flags.BoolVar(&supervised, "supervised", false, "stop when standard input ends")
	flags.StringVar(&proxy, "proxy", "", "reach the others through torture's proxy")
	flags.Lookup("proxy").Hidden = true
	if role == "node" {
		allowFlag(cmd, &allow)
		flags.IntVar(&options.Slots, "slots", 0, "tasks that it runs at once (default 32)")
		flags.DurationVar(&options.JoinDeadline, "join-deadline", 0, "how long a new node tries to get the schema (default 2m)")
	}
	return cmd
}

func allowFlag(cmd *cobra.Command, allow *[]string) {
	cmd.Flags().StringArrayVar(allow, "allow", nil, "let tasks run a program, given as `[NAME=]PROGRAM`, with any arguments")
}

func parseAllowed(words []string) map[string]string {
	allowed := map[string]string{}
	for _, word := range words {
		name, program, named := strings.Cut(word, "=")
		if !named {
			name, program = filepath.Base(word), word
		}
		allowed[name] = program
	}
	return allowed
}

func (c *cluster) serve(ctx context.Context, role, name string, options server.Options) error {
	f, err := c.folder()
	if err != nil {
		return err
	}
	if m := f.Find(name); m != nil && string(m.Identity().Role) != role {
		return fmt.Errorf("%s is not a %s: run \"handoff cluster %s %[1]s\"", name, role, m.Identity().Role)
	}
	member, err := server.Start(f, name, options)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = member.Stop() })() // Wait has the error
	if err := member.Wait(); !errors.Is(err, server.ErrRemoved) {
		return err
	}
	fmt.Fprintf(os.Stderr, "%s has been removed from the cluster; its data folder can be deleted\n", name)
	return nil
}
