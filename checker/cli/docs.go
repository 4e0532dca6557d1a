package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/review"
)

// documenting holds the flags of the docs command.
type documenting struct {
	exploration
	folder string
	fresh  bool
}

func (a *App) docsCommand() *cobra.Command {
	d := &documenting{exploration: exploration{App: a}}
	cmd := &cobra.Command{
		Use:   "docs [SPEC...]",
		Short: "Check each spec and write its page",
		Long: `Check each spec and write its page.

The shortest failure without each guard takes a while to find, so those are kept in the folder too.
Each is taken again, and only a guard whose failure is missing or no longer holds is explored.`,
		Example:           a.examples(a.specs(), specBounds, "docs", "docs NAME --out pages --fresh"),
		ValidArgsFunction: completeNames(a.specs()),
		RunE:              d.run,
	}
	cmd.Flags().StringVar(&d.folder, "out", "docs", "the `folder` for the pages")
	_ = cmd.MarkFlagDirname("out")
	cmd.Flags().BoolVar(&d.fresh, "fresh", false, "explore without every guard again")
	return cmd
}

func (d *documenting) run(cmd *cobra.Command, names []string) error {
	protocols, err := named(names, d.specs(), d.program.Protocols)
	for _, p := range protocols {
		if err := d.writePage(cmd.Context(), p); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return err
}

func (d *documenting) writePage(ctx context.Context, p protocol.Protocol) error {
	var kept review.Kept
	if !d.fresh {
		kept.Pages = os.DirFS(d.folder)
	}
	options, done := d.start(p.Name)
	files, err := p.Page(ctx, kept, options)
	done()
	for _, name := range slices.Sorted(maps.Keys(files)) { // even after an error, to keep the work so far
		file := filepath.Join(d.folder, name)
		if failed := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(files[name]), 0o666)); failed != nil {
			return failed
		}
		err = cmp.Or(err, d.WriteText(report.Escape(file)+"\n"))
	}
	return err
}

// named returns the protocols of some names, or the default ones if there are no names.
func named(names []string, among, defaults []protocol.Protocol) ([]protocol.Protocol, error) {
	if len(names) == 0 {
		return defaults, nil
	}
	var protocols []protocol.Protocol
	for _, name := range names {
		p, err := protocol.Find(name, among)
		if err != nil {
			return nil, err
		}
		protocols = append(protocols, p)
	}
	return protocols, nil
}
