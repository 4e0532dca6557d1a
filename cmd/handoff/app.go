package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
)

// app holds the flags that commands share, and the verdict so far.
type app struct {
	out    io.Writer
	json   bool
	limits checker.Limits
	worst  checker.Verdict
}

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON object for each subject")
}

// checkFlags adds the flags that every check has.
func (a *app) checkFlags(cmd *cobra.Command) {
	a.jsonFlag(cmd)
	cmd.Flags().Var((*timeLimit)(&a.limits.Time), "timeout", "time for each subject, such as 90s; 0 for no limit")
	cmd.Flags().Var((*memoryLimit)(&a.limits.Memory), "memory", "memory limit, such as 4GiB (default half of the machine's)")
}

// note counts a result toward the exit status.
func (a *app) note(result checker.Result) {
	a.worst = checker.Worst(checker.Result{Verdict: a.worst}, result)
}

// print writes a result as the flags ask, and counts it toward the exit status.
func (a *app) print(result checker.Result) error {
	a.note(result)
	if a.json {
		return report.JSON(a.out, result)
	}
	return a.write(report.Text(result))
}

func (a *app) write(text string) error {
	_, err := io.WriteString(a.out, text)
	return err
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
