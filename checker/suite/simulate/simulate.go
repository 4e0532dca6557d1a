// Package simulate runs campaigns of simulated clusters, and judges them.
//
// rapid draws a schedule from each seed, and package sim carries it out. Its history is written to
// a file and judged from there, for conformance to the specs and for linearizability. rapid then
// shrinks the schedule of a run that fails.
package simulate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/sim"
)

// Options describe a campaign.
type Options struct {
	// Seed is the first of so many Runs.
	Seed uint64
	Runs int
	// Stalls adds the fault [sim.Stall], and so leaves out the check of conformance.
	Stalls bool
	// Schedule, if set, is the one run to make instead. It is not shrunk.
	Schedule *sim.Schedule
	// Shrink is the number of runs that may be spent on making a failure smaller.
	Shrink int
	// Workers is the number of runs at once. Zero means one for each processor.
	Workers int
	// Limits.Time is for each run.
	Limits checker.Limits

	// History is where to keep the history, and Log gets what happens. Both are for a single run.
	History string
	Log     io.Writer
	// Evidence is the folder in which a campaign makes its own. That is kept only if a run does not
	// pass. The default is the system's folder for temporary files.
	Evidence string
	// Progress, if set, is told what is going on, by one goroutine at a time.
	Progress func(string)
}

// Report is the verdict on a campaign, which ends with the lowest seed that does not pass.
type Report struct {
	checker.Result
	// Faults counts those of each kind. Result.Counts has their sum, and the other totals.
	Faults map[sim.Kind]int64 `json:"faults"`
	// Simulated is the time that the runs covered, and Speed its ratio to the time that they took.
	Simulated float64 `json:"simulated_seconds"`
	Speed     float64 `json:"speed"`
	// Reached counts the runs that reached each action and sometimes rule.
	Reached conform.Coverage `json:"reached"`

	// Seed is that of the last run. If it broke a rule, Check says which check saw it, and Steps how
	// many its schedule has after shrinking.
	Seed  uint64 `json:"seed"`
	Check string `json:"check,omitempty"`
	Steps int    `json:"steps,omitempty"`
}

type campaign struct {
	Options
	specs  []conform.Spec
	folder string
}

// Run runs a campaign.
func Run(ctx context.Context, options Options) Report {
	start := time.Now()
	r := Report{
		Result: checker.Result{Subject: "sim", Verdict: checker.Unknown, Reason: "nothing to check: there are no runs", Counts: map[string]int64{}},
		Faults: map[sim.Kind]int64{}, Reached: conform.Coverage{},
	}
	c := &campaign{Options: options, specs: specs()}
	var err error
	if c.folder, err = os.MkdirTemp(c.Evidence, "handoff-sim-"); err != nil {
		r.Verdict, r.Reason = checker.Error, "there is no place for evidence: "+err.Error()
		return r
	}
	var last run
	for last = range c.inOrder(ctx) {
		if r.add(last); last.Verdict != checker.OK {
			break
		}
		c.progress("%d of %d runs", r.Runs, c.Runs)
	}
	r.Seconds, r.Unreached = time.Since(start).Seconds(), r.Reached.Unreached()
	r.Speed = r.Simulated / max(r.Seconds, 1e-6)
	if r.Verdict == checker.Violation {
		c.explain(ctx, &r, last)
	} else if r.Verdict != checker.OK && r.Runs > 0 {
		r.Reason, r.Replay = fmt.Sprintf("seed %d: %s", r.Seed, r.Reason), c.command(r.Seed)
	}
	if r.Verdict == checker.OK || ctx.Err() != nil && r.Verdict != checker.Violation {
		os.RemoveAll(c.folder)
	}
	os.Remove(c.folder) // if it is empty
	return r
}

func (r *Report) add(next run) {
	r.Verdict, r.Reason, r.Seed, r.Model = next.Verdict, next.Reason, next.schedule.Seed, next.Model
	r.Runs, r.Events, r.Operations = r.Runs+1, r.Events+next.Events, r.Operations+next.Operations
	r.Simulated += next.Simulated.Seconds()
	for name, count := range map[string]int64{"calls": next.Calls, "in_doubt": next.InDoubt, "moves": next.Moves, "tasks": next.Tasks, "joins": next.Joins} {
		r.Counts[name] += count
	}
	for kind, count := range next.Faults {
		r.Faults[kind] += count
		r.Counts["faults"] += count
	}
	r.Reached.Add(next.coverage)
}

// inOrder yields the runs by their seeds, while later ones are under way.
func (c *campaign) inOrder(ctx context.Context) iter.Seq[run] {
	return func(yield func(run) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var stopped atomic.Bool // an interrupted run is yielded, so that it counts as unknown
		workers := cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
		queue, busy := make(chan chan run, 4*workers), make(chan struct{}, workers)
		go func() {
			defer close(queue)
			for n := 0; n < c.Runs && !stopped.Load(); n++ {
				result := make(chan run, 1)
				queue <- result
				busy <- struct{}{}
				go func() {
					result <- c.runSeed(ctx, c.Seed+uint64(n))
					<-busy
				}()
			}
		}()
		for result := range queue {
			if !yield(<-result) {
				break
			}
		}
		stopped.Store(true)
		cancel()
		for result := range queue {
			os.Remove(c.file((<-result).schedule.Seed, ""))
		}
	}
}

func (c *campaign) runSeed(ctx context.Context, seed uint64) run {
	schedule := c.Schedule
	if schedule == nil {
		schedule = new(c.draw(seed))
	}
	file := c.file(schedule.Seed, "")
	r := c.try(ctx, *schedule, cmp.Or(c.History, file), c.Log)
	if r.Verdict == checker.OK {
		os.Remove(file)
	}
	return r
}

func (c *campaign) file(seed uint64, suffix string) string {
	return filepath.Join(c.folder, fmt.Sprintf("seed-%d%s.jsonl", seed, suffix))
}

func (c *campaign) command(seed uint64) string {
	if c.Schedule != nil {
		return ""
	}
	command := fmt.Sprintf("handoff sim --seed %d --runs 1", seed)
	if c.Stalls {
		command += " --stalls"
	}
	return command
}

func (c *campaign) progress(format string, args ...any) {
	if c.Progress != nil {
		c.Progress(fmt.Sprintf(format, args...))
	}
}

// explain tells of a violation by the smallest run that breaks the same rule.
func (c *campaign) explain(ctx context.Context, r *Report, failed run) {
	file, smallest := cmp.Or(c.History, c.file(r.Seed, "")), failed
	if c.Schedule == nil && c.Shrink > 0 {
		scratch := c.file(r.Seed, "-shrunk")
		schedule := c.shrink(ctx, r.Seed, func(schedule sim.Schedule) bool {
			c.progress("seed %d fails; trying it with %d steps", r.Seed, len(schedule.Steps))
			return c.try(ctx, schedule, scratch, nil).Rule == failed.Rule
		})
		if shrunk := c.try(context.WithoutCancel(ctx), schedule, scratch, nil); shrunk.Rule == failed.Rule {
			r.Notes = append(r.Notes, fmt.Sprintf("seed %d had %d steps before shrinking; its history is %s, from: %s", r.Seed, len(failed.schedule.Steps), file, c.command(r.Seed)))
			file, smallest = scratch, shrunk
		}
	}
	r.Check, r.Rule, r.Steps = smallest.check, smallest.Rule, len(smallest.schedule.Steps)
	r.Reason = fmt.Sprintf("seed %d, %s: %s\nin a cluster of %s", r.Seed, r.Check, smallest.Reason, describe(smallest.schedule.Shape))
	r.Trace, r.Timeline, r.Replay = smallest.story(), smallest.Timeline, report.Command("handoff", "sim", "--schedule", file)
	if r.Check != Simulator {
		r.Notes = append(r.Notes, "the recorded events that break the rule are shown by: "+report.Command("handoff", "replay", file))
	}
}

// describe writes a shape as name=value.
func describe(shape sim.Shape) string {
	var sizes map[string]int
	text, _ := json.Marshal(shape) // it holds only numbers
	_ = json.Unmarshal(text, &sizes)
	return report.Bounds(sizes)
}
