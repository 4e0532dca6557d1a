package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/linearize"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/suite"
)

// replaying holds the flags of the replay command.
type replaying struct {
	*app
	options replay.Options
	keyed   bool
	page    string
}

func (a *app) replayCommand() *cobra.Command {
	r := &replaying{app: a, options: replay.Options{Specs: suite.Specs(), Models: suite.Models()}}
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Judge recorded histories, ours or Jepsen's",
		Long: `Judge recorded histories, ours or Jepsen's: client operations for linearizability, and protocol
steps for conformance to their specs.

Each file is judged on its own. A folder is one run from several processes, or a Jepsen store
folder, and - is standard input. The format, the model and the keys are inferred where only one
reading fits.`,
		Example: `  handoff replay store/latest
  handoff replay history.edn.gz --report why.html
  handoff replay txn.edn --initial '{:x 0 :y 0}'`,
		RunE: r.run,
	}
	a.checkFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.options.Model, "model", "", "sequential model: "+strings.Join(r.options.ModelNames(), ", "))
	flags.BoolVar(&r.keyed, "keyed", false, "values are [key value] pairs; --keyed=false says that they are not")
	flags.StringVar(&r.options.Initial, "initial", "", "initial state, as EDN or JSON")
	flags.StringVar((*string)(&r.options.Format), "format", "", "json, edn, txt or log")
	flags.StringVar(&r.page, "report", "", "write the explanations and their timelines to `FILE.html`")
	return cmd
}

func (r *replaying) run(cmd *cobra.Command, paths []string) error {
	if r.options.Limits = r.limits; cmd.Flags().Changed("keyed") {
		r.options.Keyed = &r.keyed
	}
	if err := r.validate(paths); err != nil {
		return err
	}
	var reports []linearize.Report
	for _, path := range paths {
		judged := r.judge(cmd, path)
		if err := r.print(judged.Result); err != nil {
			return err
		}
		if r.page != "" {
			reports = append(reports, judged)
		}
	}
	return r.writePage(reports)
}

func (r *replaying) validate(paths []string) error {
	if len(paths) == 0 {
		return errors.New("replay takes history files or folders, or - for standard input")
	}
	// Without this, "--report *.edn" would overwrite the first history.
	if r.page != "" && !strings.HasPrefix(strings.ToLower(filepath.Ext(r.page)), ".htm") {
		return fmt.Errorf("--report takes a name that ends in .html, not %s", r.page)
	}
	return r.options.Validate()
}

func (r *replaying) judge(cmd *cobra.Command, path string) linearize.Report {
	_, done := showProgress(report.Escape(path), explore.Options{})
	defer done()
	if path == "-" {
		return replay.Stream(cmd.Context(), "stdin", cmd.InOrStdin(), r.options).Report
	}
	judged := replay.File(cmd.Context(), path, r.options).Report
	if judged.Verdict == checker.Violation {
		judged.Replay = r.again(cmd, path)
	}
	return judged
}

// again returns the command that judges one path in the same way.
func (r *replaying) again(cmd *cobra.Command, path string) string {
	words := []string{"handoff", "replay"}
	for _, name := range []string{"model", "keyed", "initial", "format"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name+"="+flag.Value.String())
		}
	}
	if strings.HasPrefix(path, "-") {
		words = append(words, "--")
	}
	return report.Command(append(words, path)...)
}

func (r *replaying) writePage(reports []linearize.Report) error {
	if r.page == "" {
		return nil
	}
	var page bytes.Buffer
	if err := linearize.WritePage(&page, reports...); err != nil {
		return err
	}
	return os.WriteFile(r.page, page.Bytes(), 0o666)
}
