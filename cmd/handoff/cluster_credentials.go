package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/folder"
)

func (c *cluster) credentialsCommand() *cobra.Command {
	onFolder := func(use, short, example string, args int, run func(*folder.Folder, []string) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Example: "  handoff cluster credentials " + example, Args: cobra.ExactArgs(args),
			RunE: func(_ *cobra.Command, args []string) error {
				f, err := c.folder()
				if err != nil {
					return err
				}
				return run(f, args)
			},
		}
	}
	return commandGroup("credentials", "Issue, hand out, revoke and rotate credentials",
		onFolder("bundle NAME FOLDER", "Copy what one member or client needs on its own host to a folder", "bundle n1 /tmp/n1", 2,
			func(f *folder.Folder, args []string) error { return f.Bundle(args[0], args[1]) }),
		onFolder("issue NAME", "Make a credential for another client", "issue billing", 1, issueClient),
		onFolder("renew", "Issue every credential again, with a new key and a new life", "renew", 0,
			func(f *folder.Folder, _ []string) error { return f.Renew() }),
		onFolder("rotate", "Take the next of the three steps that replace the cluster's authority", "rotate", 0, c.rotate),
		c.exportCommand(), c.revokeCommand())
}

func issueClient(f *folder.Folder, args []string) error { return f.IssueClient(args[0]) }

func (c *cluster) rotate(f *folder.Folder, _ []string) error {
	stage, err := f.Rotate()
	switch {
	case err != nil:
		return err
	case stage == credentials.Settled:
		return c.WriteText("The old authority is dropped. Once every host has its new credential, all that it issued is refused.\n")
	default:
		return c.WriteText(fmt.Sprintf("The authority is now %s. Once every host and client has its new credential, rotate again.\n", stage))
	}
}

func (c *cluster) revokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "revoke NAME", Short: "Shut a client out for good, with every credential that it has exported", Args: cobra.ExactArgs(1),
		Example: "  handoff cluster credentials revoke billing",
	}
	return c.asClient(cmd, folder.Admin, func(s session) error {
		f, err := c.folder()
		if err != nil {
			return err
		}
		// The masters know no list of clients, and would take a mistyped name.
		if _, err := os.Stat(f.CredentialPath(s.args[0])); err != nil {
			return no(fmt.Errorf("%s has issued no credential to %q", c.dir, s.args[0]))
		}
		return s.Revoke(s.call, s.args[0])
	})
}

func (c *cluster) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export FILE", Short: "Get a client's credential from the masters, for use with --import", Args: cobra.ExactArgs(1),
		Example: "  handoff cluster credentials export job.json --life 1h\n  handoff cluster get users ada --import job.json",
	}
	var life time.Duration
	cmd.Flags().DurationVar(&life, "life", credentials.DefaultExportLife, "how long it lasts")
	return c.asClient(cmd, folder.Client, func(s session) error {
		secret, err := s.Export(s.call, life)
		if err != nil {
			return err
		}
		// A file that is already there might be open to others.
		file, err := os.OpenFile(s.args[0], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(secret)
		return cmp.Or(err, file.Close())
	})
}
