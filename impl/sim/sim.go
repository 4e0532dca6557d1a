// Package sim runs a whole cluster in one goroutine: the real masters, nodes and clients, with their
// real Raft groups, over a simulated clock, network and disk. A [Schedule] decides the whole run,
// down to the bytes of its history.
//
// [Run] checks what no history shows, such as that replicas agree and that work gets done. Judging
// the history, and drawing schedules, is left to the checker.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// Options say where a run's evidence goes.
type Options struct {
	// History gets the steps of every process and the operations on keys, after Header.
	History io.Writer
	Header  histories.Header
	// Log, if set, gets what the members log and what happens to them.
	Log io.Writer
}

// Outcome is what came of a run.
type Outcome struct {
	Totals
	// Story tells what each step came to, in the order of time.
	Story []Event
	// Broken is the rule that ended the run, if one did.
	Broken *Broken
}

// Totals say how much a run did.
type Totals struct {
	Simulated time.Duration
	Calls     int64 // of every kind
	InDoubt   int64 // calls that ended as unknown
	Moves     int64 // those that ended, aborted or not
	Tasks     int64 // those that started
	Joins     int64 // members that were added
	Faults    map[Kind]int64
}

// Event is one line of a run's story.
type Event struct {
	At   time.Duration
	What string
}

// Broken is a rule that a run broke.
type Broken struct{ Rule, Reason string }

// world is the state of one run.
type world struct {
	Schedule
	Outcome
	options  Options
	ctx      context.Context
	recorder *histories.Recorder

	now       time.Duration
	agenda    timers.Set[*func()]
	processes []*process // in the order of their making
	named     map[string]*process
	running   *process // the one whose turn it is
	turns     int

	cluster   folder.Config     // as the operator's folder has it
	directory wire.Directory    // the latest that a master has applied
	ledTerm   map[string]uint64 // the highest in which each group has been led

	faults  []*fault
	waiting []Step // for their occasions
	healed  bool
	stalls  bool // the schedule has some

	workload *workload.Generator
	clients  []*client
	operator *client
	open     []*call
	tables   []string // those that a client has been told exist
	tasks    map[string]*task
}

// Run carries out a schedule, heals a quorum of each group, and waits for all work to end. An error
// says that the schedule is not valid, the history could not be written, or the context has ended.
func Run(ctx context.Context, schedule Schedule, options Options) (Outcome, error) {
	if err := schedule.Validate(); err != nil {
		return Outcome{}, err
	}
	w := newWorld(ctx, schedule, options)
	defer w.release()
	if w.runUntil(schedule.Length.Duration()) {
		w.settle()
	}
	w.Simulated = w.now
	return w.Outcome, cmp.Or(w.recorder.Close(), context.Cause(ctx))
}

func newWorld(ctx context.Context, schedule Schedule, options Options) *world {
	w := &world{
		Schedule: schedule, options: options, ctx: ctx, named: map[string]*process{}, ledTerm: map[string]uint64{}, tasks: map[string]*task{},
		workload: workload.New(schedule.Seed, workload.Config{Keys: schedule.Keys, WritesPerKey: 16, TaskTime: 3 * time.Second, Joins: 8}),
		stalls:   slices.ContainsFunc(schedule.Steps, func(step Step) bool { return step.Do == Stall }),
	}
	w.Faults, options.Header.Model = map[Kind]int64{}, "kv"
	clock := histories.Clock{ID: "simulated", Now: func() int64 { return int64(w.now) }}
	w.recorder = histories.NewRecorder((*historyWatch)(w), options.Header, histories.WithClock(clock))
	w.found()
	for _, step := range schedule.Steps {
		w.at(step.At.Duration(), func() { w.begin(step) })
	}
	return w
}

func (w *world) release() {
	for _, p := range w.processes {
		p.release()
	}
}

// at has something done between turns.
func (w *world) at(when time.Duration, do func()) { w.agenda.Set(&do, when) }

// runUntil lets time pass, and reports whether the run may go on.
func (w *world) runUntil(end time.Duration) bool {
	for w.going() {
		var first *process
		next := w.agenda.Deadline()
		for _, p := range w.processes {
			if p.next < next {
				first, next = p, p.next
			}
		}
		if w.now = max(w.now, min(next, end)); next > end {
			return true
		} else if first != nil {
			first.turn()
		} else {
			w.agenda.Fire(w.now, func(do *func()) { (*do)() })
		}
	}
	return false
}

// maxTurnsPerSecond is far more than all processes together take, unless one never sleeps.
const maxTurnsPerSecond = 20_000

func (w *world) going() bool {
	if w.turns++; w.turns > maxTurnsPerSecond*int(10+w.now/time.Second) {
		w.breaks(comesToRest, "there have been %d turns, the last one %s's", w.turns, w.running.name)
	}
	return w.Broken == nil && w.ctx.Err() == nil
}

// breaks ends the run.
func (w *world) breaks(rule, format string, args ...any) {
	if w.Broken == nil {
		w.Broken = &Broken{rule, fmt.Sprintf("at %v, ", w.now.Round(time.Millisecond)) + fmt.Sprintf(format, args...)}
	}
}

// tell adds to the story.
func (w *world) tell(format string, args ...any) {
	w.Story = append(w.Story, Event{w.now, fmt.Sprintf(format, args...)})
	w.log("%s", w.Story[len(w.Story)-1].What)
}

func (w *world) log(format string, args ...any) {
	if w.options.Log != nil {
		fmt.Fprintf(w.options.Log, "%.6f %s\n", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

// random returns a source for one purpose, so that a step which is taken out of a schedule changes
// as little else as it can.
func (w *world) random(purpose ...any) *rand.Rand {
	hash := fnv.New64a()
	fmt.Fprintln(hash, purpose...)
	return rand.New(rand.NewPCG(w.Seed, hash.Sum64()))
}

// upTo draws a time from zero to a limit.
func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit) + 1))
}
