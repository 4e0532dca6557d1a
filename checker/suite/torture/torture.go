// Package torture tries to break a cluster of real processes on this machine.
//
// It kills, pauses and partitions the members while clients and an operator use them. Then it heals
// everything, requires all work to end, reads every key back, and judges the merged histories.
package torture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// Options describe a run.
type Options struct {
	// Duration is how long faults are made. Healing and judging come after that.
	Duration time.Duration
	// Seed chooses the faults and the calls. Timing is the machine's, so no two runs are the same.
	Seed int
	// Rate is the most calls that the clients start in a second.
	Rate int
	// Dir is a new or empty folder for the cluster, which is then kept. Without it, a temporary one
	// is kept only as evidence.
	Dir string

	// Program is the command line of "handoff cluster", for the members and the [Guardian].
	Program []string
	// Replay says how to judge the histories.
	Replay   replay.Options
	Progress func(line string)
}

// DefaultRate leaves most of two processors free.
const DefaultRate = 200

const maxRate = 100_000

// The rules that a run keeps, beyond those that its history is judged by.
const (
	keepsRunning = "a member stops when it is told to, and only then"
	failsTruly   = "a call fails only for a true reason"
	tablesStay   = "a table that was created stays"
	tasksStay    = "a task that was submitted stays, and its final status never changes"
	recovers     = "once the faults end, so does all work"
)

// breach is a broken rule, as the cause of a run's end.
type breach struct{ rule, reason string }

func (b breach) Error() string { return b.reason }

func breaks(rule, format string, args ...any) error {
	return breach{rule, fmt.Sprintf(format, args...)}
}

// Run makes one run. Whatever its end, it leaves no process behind.
func Run(ctx context.Context, options Options) checker.Result {
	began := time.Now()
	result, err := options.guarded(ctx)
	if err != nil {
		result = checker.Result{Verdict: checker.Error, Reason: err.Error()}
	}
	result.Subject, result.Seconds = "torture", time.Since(began).Seconds()
	result.Bounds = map[string]int{"seed": options.Seed, "seconds": int(options.Duration.Seconds()), "rate": options.Rate}
	return result
}

func (o Options) validate() error {
	switch entries, _ := os.ReadDir(o.Dir); {
	case o.Duration <= 0:
		return errors.New("the duration must be more than zero")
	case o.Rate < 1 || o.Rate > maxRate:
		return fmt.Errorf("the rate must be from 1 to %d calls a second", maxRate)
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty, and torture needs a cluster of its own", o.Dir)
	}
	if _, err := exec.LookPath(workload.TaskCommand); err != nil {
		return fmt.Errorf("the tasks need a program: %w", err)
	}
	return unsupported
}

func (o Options) guarded(ctx context.Context) (result checker.Result, err error) {
	if err := o.validate(); err != nil {
		return result, err
	}
	guardian, err := startGuardian(o.Program)
	if err != nil {
		return result, fmt.Errorf("starting the guardian: %w", err)
	}
	r, err := newRun(ctx, o, guardian)
	if err != nil {
		return result, errors.Join(err, guardian.dismiss(false))
	}
	result = r.judge(ctx, r.play())
	keep := result.Verdict != checker.OK && (ctx.Err() == nil || result.Verdict == checker.Violation)
	if keep || o.Dir != "" {
		result.Notes = append(result.Notes, "the histories, the stores and the logs, with the faults in logs/faults.log, are kept in "+r.cluster.path)
	}
	if err := guardian.dismiss(keep && o.Dir == ""); err != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("%s may be left over: %v", guardian.scratch, err))
	}
	return result, nil
}

// run is a cluster, and all that is done to it.
type run struct {
	Options
	ctx   context.Context // ends early with a breach, an error or an interruption
	abort context.CancelCauseFunc

	counts  counts
	network *network
	cluster *cluster
	users   *users
	nemesis *nemesis
}

func newRun(ctx context.Context, o Options, guardian *guardian) (r *run, err error) {
	r = &run{Options: o, counts: counts{of: map[string]int64{"calls": 0, "faults": 0, "moves": 0}}}
	r.ctx, r.abort = context.WithCancelCause(ctx)
	if r.network, err = newNetwork(); err != nil {
		return nil, err
	}
	if r.cluster, err = newCluster(r, guardian, cmp.Or(o.Dir, guardian.scratch)); err != nil {
		r.network.close()
		return nil, err
	}
	r.users, r.nemesis = newUsers(r), newNemesis(r)
	return r, nil
}

// play takes the run through its phases, and returns what ended it early, if anything did.
func (r *run) play() error {
	for _, phase := range []func() error{r.start, r.torment, r.settle, r.users.close, r.cluster.stop} {
		if err := phase(); err != nil {
			r.abort(err)
		}
		if r.ctx.Err() != nil {
			break
		}
	}
	cause := context.Cause(r.ctx)
	r.abort(nil)
	_ = r.users.close() // the cause comes first
	b, _ := errors.AsType[breach](cause)
	r.cluster.destroy(b.rule == recovers || b.rule == keepsRunning)
	r.network.close()
	return cause
}

func (r *run) start() error {
	r.show("starting a cluster")
	if err := cmp.Or(r.cluster.startAll(), r.users.connect()); err != nil {
		return err
	}
	return r.await(r.unsettled)
}

func (r *run) torment() error {
	ctx, cancel := context.WithTimeout(r.ctx, r.Duration)
	defer cancel()
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { r.users.call(ctx) })
	all.Go(func() { r.users.operate(ctx) })
	all.Go(func() {
		for ; ctx.Err() == nil; sleep(ctx, 200*time.Millisecond) {
			r.show(fmt.Sprintf("%d calls, %d faults, %d moves", r.counts.get("calls"), r.counts.get("faults"), r.counts.get("moves")))
		}
	})
	err := r.nemesis.strikeUntil(ctx)
	cancel()
	return err
}

// judge prefers a violation in the history to any other, since it is nearer the cause.
func (r *run) judge(ctx context.Context, cause error) (result checker.Result) {
	if ctx.Err() == nil {
		r.show("judging the histories")
		result = r.judgeHistories(ctx)
	}
	switch b, breached := errors.AsType[breach](cause); {
	case result.Verdict == checker.Violation && breached:
		result.Notes = append(result.Notes, "also broken: "+b.rule+": "+b.reason)
	case result.Verdict == checker.Violation:
	case breached:
		if result.Reason != "" {
			result.Notes = append(result.Notes, fmt.Sprintf("the histories by themselves: %s: %s", result.Verdict, result.Reason))
		}
		result.Verdict, result.Rule, result.Reason, result.Trace = checker.Violation, b.rule, b.reason, r.nemesis.latest()
		result.Replay = report.Command("handoff", "cluster", "torture", fmt.Sprint("--duration=", r.Duration), fmt.Sprint("--seed=", r.Seed), fmt.Sprint("--rate=", r.Rate))
	case ctx.Err() != nil:
		result.Verdict, result.Reason = checker.Unknown, "interrupted"
	case cause != nil:
		result.Verdict, result.Reason = checker.Error, cause.Error()
	case result.Verdict == checker.OK && r.counts.get("faults") == 0:
		result.Verdict, result.Reason = checker.Unknown, "the run was too short for a single fault"
	}
	result.Counts = r.counts.all()
	return result
}

// judgeHistories is ok only if both halves were there to be judged.
func (r *run) judgeHistories(ctx context.Context) checker.Result {
	path := r.cluster.historyPath()
	judged := replay.File(ctx, path, r.Replay)
	for _, half := range []checker.Result{judged.Linearizability, judged.Conformance} {
		if judged.Verdict == checker.OK && half.Verdict != checker.OK {
			return half
		}
	}
	if judged.Verdict != checker.OK {
		judged.Replay = report.Command("handoff", "replay", path)
	}
	return judged.Result
}

func (r *run) show(line string) {
	if r.Progress != nil {
		r.Progress(line)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// counts say what has happened in a run.
type counts struct {
	mu sync.Mutex
	of map[string]int64
}

func (c *counts) add(name string, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.of[name] += n
}

func (c *counts) get(name string) int64 { return c.all()[name] }

func (c *counts) all() map[string]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.of)
}
