package cli_test

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/cli"
)

// A command of the program's own gets the flags, the output and the exit status of every check.
func ExampleApp() {
	soak := func(a *cli.App) *cobra.Command {
		cmd := &cobra.Command{Use: "soak", RunE: func(*cobra.Command, []string) error {
			return a.Print(checker.Result{Subject: "soak", Verdict: checker.Unknown, Reason: "no call ended within " + a.Limits.Time.String()})
		}}
		a.CheckFlags(cmd)
		return cmd
	}
	program := cli.Program{Name: "lease", Commands: []func(*cli.App) *cobra.Command{soak}}
	fmt.Println(program.Run(context.Background(), []string{"soak", "--json", "--timeout", "5s"}, os.Stdout, os.Stderr))
	// Output:
	// {"subject":"soak","verdict":"unknown","reason":"no call ended within 5s","seconds":0}
	// 3
}
