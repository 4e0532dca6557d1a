package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/report"
)

func (a *App) docsCommand() *cobra.Command {
	e := &exploration{App: a}
	var folder string
	cmd := &cobra.Command{
		Use:     "docs [SPEC...]",
		Short:   "Check each spec and write its page",
		Example: "  handoff docs takeover --out docs",
		RunE: func(cmd *cobra.Command, names []string) error {
			protocols, err := named(names, a.specs(), a.program.Protocols)
			for _, p := range protocols {
				if err == nil {
					err = e.writePage(cmd, p, folder)
				}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&folder, "out", "docs", "the `folder` for the pages")
	return cmd
}

func (e *exploration) writePage(cmd *cobra.Command, p protocol.Protocol, folder string) error {
	options, done := e.start(p.Name)
	page, err := p.Page(cmd.Context(), options)
	done()
	if err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	file := filepath.Join(folder, p.Name+".md")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(file, []byte(page), 0o644); err != nil {
		return err
	}
	return e.WriteText(report.Escape(file) + "\n")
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
