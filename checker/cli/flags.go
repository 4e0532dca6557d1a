package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
)

// JSONFlag gives a command --json.
func (a *App) JSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.JSON, "json", false, "print one JSON object for each subject")
}

// CheckFlags gives a command the flags that every check has: --json, --timeout, --memory and --report.
func (a *App) CheckFlags(cmd *cobra.Command) {
	a.JSONFlag(cmd)
	cmd.Flags().Var((*timeLimit)(&a.Limits.Time), "timeout", "time for each subject, such as 90s; 0 for no limit")
	cmd.Flags().Var((*memoryLimit)(&a.Limits.Memory), "memory", "memory limit, such as 4GiB (default half of the machine's)")
	cmd.Flags().Var(&a.page, "report", "write a page that shows the results to `FILE.html`")
	_ = cmd.MarkFlagFilename("report", "html")
}

type timeLimit time.Duration

func (t *timeLimit) Type() string { return "duration" }

func (t *timeLimit) String() string { return cmp.Or(time.Duration(*t), checker.DefaultTime).String() }

func (t *timeLimit) Set(text string) error {
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return errors.New("want a length of time with its unit, such as 90s or 5m")
	}
	*t = timeLimit(cmp.Or(limit, -1))
	return nil
}

type memoryLimit uint64

func (m *memoryLimit) Type() string { return "size" }

func (m *memoryLimit) String() string { return fmt.Sprint(uint64(*m)) }

func (m *memoryLimit) Set(text string) error {
	limit, err := humanize.ParseBytes(text)
	if err != nil || limit < 1e6 {
		return errors.New("want a size of at least 1MB, with its unit, such as 500MB or 4GiB")
	}
	*m = memoryLimit(limit)
	return nil
}

type pageFile string

func (p *pageFile) Type() string { return "file" }

func (p *pageFile) String() string { return string(*p) }

func (p *pageFile) Set(name string) error {
	// Without this, "--report *.edn" would overwrite the first history.
	if !strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".htm") {
		return errors.New("want a name that ends in .html")
	}
	if folder, err := os.Stat(filepath.Dir(name)); err != nil || !folder.IsDir() { // rather than after a long check
		return fmt.Errorf("there is no folder %s", filepath.Dir(name))
	}
	*p = pageFile(name)
	return nil
}
