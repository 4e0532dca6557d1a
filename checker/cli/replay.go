package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/report"
)

// replaying holds the flags of the replay command.
type replaying struct {
	*App
	options replay.Options
	keyed   bool
}

func (a *App) replayCommand() *cobra.Command {
	r := &replaying{App: a, options: protocol.ReplayOptions(a.specs()...)}
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Judge recorded histories, ours or Jepsen's",
		Long: `Judge recorded histories, ours or Jepsen's: client operations for linearizability, and protocol
steps for conformance to their specs.

Each file is judged on its own. A folder is one run from several processes, or a Jepsen store
folder, and - is standard input. The format, the model and the keys are inferred where only one
reading fits.`,
		Example: a.examples(nil, nil, "replay store/latest", "replay history.edn.gz --report why.html", "replay txn.edn --initial '{:x 0 :y 0}'"),
		RunE:    r.run,
	}
	a.CheckFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.options.Model, "model", "", "sequential model: "+strings.Join(r.options.ModelNames(), ", "))
	flags.BoolVar(&r.keyed, "keyed", false, "values are [key value] pairs; --keyed=false says that they are not")
	flags.StringVar(&r.options.Initial, "initial", "", "initial state, as EDN or JSON")
	flags.StringVar((*string)(&r.options.Format), "format", "", "json, edn, txt or log")
	completeWords(cmd, "model", r.options.ModelNames()...)
	completeWords(cmd, "format", "json", "edn", "txt", "log")
	return cmd
}

func (r *replaying) run(cmd *cobra.Command, paths []string) error {
	if r.options.Limits = r.Limits; cmd.Flags().Changed("keyed") {
		r.options.Keyed = &r.keyed
	}
	if err := r.validate(paths); err != nil {
		return err
	}
	for _, path := range paths {
		if err := r.Print(r.judge(cmd, path)); err != nil {
			return err
		}
	}
	return nil
}

func (r *replaying) validate(paths []string) error {
	if len(paths) == 0 {
		return errors.New("replay takes history files or folders, or - for standard input")
	}
	return r.options.Validate()
}

func (r *replaying) judge(cmd *cobra.Command, path string) checker.Result {
	_, done := r.showProgress(report.Escape(path), explore.Options{})
	defer done()
	if path == "-" {
		return replay.Stream(cmd.Context(), "stdin", cmd.InOrStdin(), r.options).Result
	}
	judged := replay.File(cmd.Context(), path, r.options).Result
	if judged.Verdict == checker.Violation {
		judged.Replay = r.again(cmd, path)
	}
	return judged
}

// again returns the command that judges one path in the same way.
func (r *replaying) again(cmd *cobra.Command, path string) string {
	words := []string{"replay"}
	for _, name := range []string{"model", "keyed", "initial", "format"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name+"="+flag.Value.String())
		}
	}
	if strings.HasPrefix(path, "-") {
		words = append(words, "--")
	}
	return r.Command(append(words, path)...)
}
