package simulate

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/checker/internal/limits"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/suite"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/sim"
)

// The checks that judge a run.
const (
	Conformance     = "conformance"
	Linearizability = "linearizability"
	Simulator       = "simulator" // the rules in package sim
)

// run is one judged run.
type run struct {
	checker.Result
	sim.Outcome
	schedule sim.Schedule
	check    string // the one that gave the verdict, unless that is ok
	coverage conform.Coverage
}

// recorded are the protocols under whose names a cluster records.
var recorded = []string{"registration", "retry", "takeover", "bootstrap"}

func specs() []conform.Spec {
	return protocol.ReplayOptions(slices.DeleteFunc(suite.Documented(), func(p protocol.Protocol) bool { return !slices.Contains(recorded, p.Name) })...).Specs
}

// try writes the history of a schedule to a file, and only then judges it, from that file.
func (c *campaign) try(ctx context.Context, schedule sim.Schedule, file string, log io.Writer) run {
	r := run{schedule: schedule, coverage: conform.Coverage{}}
	watch := limits.Start(ctx, c.Limits)
	defer watch.Stop()
	var err error
	switch r.Outcome, err = record(watch, schedule, file, log); {
	case err != nil && watch.Err() != nil:
		r.Verdict, r.Reason = checker.Unknown, watch.Why()
	case err != nil:
		r.Verdict, r.Reason = checker.Error, err.Error()
	default:
		r.judge(replay.File(watch, file, replay.Options{Specs: c.specs, Coverage: r.coverage, Limits: c.Limits}))
	}
	if r.Verdict == checker.Unknown {
		r.coverage = nil
		r.lookForGaps(watch, file)
	}
	return r
}

// lookForGaps judges what would leave any other history unknown. A simulation loses no event, so
// here it can only mean that a log has been applied in two ways.
func (r *run) lookForGaps(ctx context.Context, file string) {
	if history, err := histories.Read(ctx, file, histories.ReadOptions{}); err == nil && len(history.Gaps) > 0 {
		r.check, r.Verdict, r.Rule, r.Reason = Simulator, checker.Violation, replay.ReplicasAgree, history.Gaps[0]
	}
}

// judge puts the history first, which is nearer the cause than a run that got stuck.
func (r *run) judge(history replay.Report) {
	switch r.Result = history.Result; {
	case history.Conformance.Verdict == checker.Violation:
		r.check = Conformance
	case history.Linearizability.Verdict == checker.Violation:
		r.check = Linearizability
	case r.Broken != nil:
		r.check, r.Verdict, r.Rule, r.Reason, r.Notes = Simulator, checker.Violation, r.Broken.Rule, r.Broken.Reason, nil
	case r.Verdict == checker.OK && history.Linearizability.Verdict != checker.OK:
		r.Result = history.Linearizability
	}
}

func record(ctx context.Context, schedule sim.Schedule, file string, log io.Writer) (sim.Outcome, error) {
	plan, err := json.Marshal(schedule)
	if err != nil {
		return sim.Outcome{}, err
	}
	out, err := os.Create(file)
	if err != nil {
		return sim.Outcome{}, err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	header := histories.Header{Recorder: recorder, Parameters: map[string]string{"seed": strconv.FormatUint(schedule.Seed, 10), "schedule": string(plan)}}
	outcome, err := sim.Run(ctx, schedule, sim.Options{History: buffered, Header: header, Log: log})
	return outcome, cmp.Or(err, buffered.Flush(), out.Close())
}

const recorder = "handoff sim"

// ScheduleOf returns the schedule in the header of a history that a simulation wrote.
func ScheduleOf(ctx context.Context, file string) (schedule sim.Schedule, err error) {
	history, err := histories.Read(ctx, file, histories.ReadOptions{})
	if err != nil {
		return schedule, err
	}
	if history.Recorder != recorder {
		return schedule, fmt.Errorf("%s is not the history of a simulation", file)
	}
	if err := cmp.Or(json.Unmarshal([]byte(history.Parameters["schedule"]), &schedule), schedule.Validate()); err != nil {
		return schedule, fmt.Errorf("the schedule in %s: %w", file, err)
	}
	return schedule, nil
}

// story returns what happened, as a trace.
func (r *run) story() (trace []checker.Step) {
	for _, event := range r.Story {
		trace = append(trace, checker.Step{Actor: event.At.Round(time.Millisecond).String(), Action: event.What})
	}
	return trace
}
