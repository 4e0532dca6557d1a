package world_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

const nextItem = "the item is the next one"

// loggingReceiver commits each item through a log. It is right unless it is given a flaw.
type loggingReceiver struct {
	flaw    string
	applied uint8
	log     []uint8
	waiting bool
}

func (r *loggingReceiver) Waiting() bool { return r.waiting }

func (r *loggingReceiver) Receive(item uint8, out *world.Out[uint8]) {
	switch r.flaw {
	case "acknowledges before the commit":
		out.Send("sender", item)
	case "has room for one proposal":
		if len(r.log) > 0 {
			out.Break("room", "item %d does not fit", item)
		}
	case "never answers":
		r.waiting = true
	case "sends to nobody":
		out.Send("nobody", item)
	case "records a stranger":
		out.Record(histories.Step{Spec: "transfer", Instance: "t2"})
	case "records nonsense":
		out.Record(histories.Step{Spec: "transfer", Instance: "t1", Action: "Nonsense"})
	}
	r.log = append(r.log, item)
}

func (r *loggingReceiver) Steps() []world.Step[uint8] {
	steps := []world.Step[uint8]{{Name: "crashes", Kind: world.Crash, Do: func(*world.Out[uint8]) { r.log = nil }}}
	if len(r.log) > 0 {
		steps = append(steps, world.Step[uint8]{Name: "commits", Kind: world.Prompt, Do: r.commit})
	}
	return steps
}

func (r *loggingReceiver) commit(out *world.Out[uint8]) {
	item := r.log[0]
	if r.log = r.log[1:]; item == r.applied+1 {
		r.applied++
		out.Record(applied(item))
	}
	out.Send("sender", r.applied)
}

func run(t *testing.T, receiver world.Party[uint8], budgets map[string]int) checker.Result {
	return world.Explore(t.Context(), transferWorld(receiver, budgets), explore.Options{})
}

var everyFault = map[string]int{world.Losses: 1, world.Duplicates: 1, world.Reorders: 1, world.Stalls: 1, world.Timeouts: 1, world.Crashes: 1}

func TestACorrectWorldPassesWithAnyWorkers(t *testing.T) {
	w := transferWorld(&loggingReceiver{}, everyFault)
	one := world.Explore(t.Context(), w, explore.Options{Workers: 1})
	if many := checktest.Cores(t, w); one.States != many.States || one.States < 1000 {
		t.Errorf("one worker found %d states, and several %d", one.States, many.States)
	}
}

func TestEachFaultExposesItsFlaw(t *testing.T) {
	for _, test := range []struct {
		receiver world.Party[uint8]
		budget   string
		rule     string
	}{
		{&trustingReceiver{}, world.Losses, nextItem},
		{&trustingReceiver{}, world.Duplicates, nextItem},
		{&trustingReceiver{}, world.Reorders, nextItem},
		{&trustingReceiver{}, world.Timeouts, nextItem},
		{&loggingReceiver{flaw: "has room for one proposal"}, world.Stalls, "room"},
		{&loggingReceiver{flaw: "acknowledges before the commit"}, world.Crashes, "every item arrives"},
	} {
		t.Run(test.budget, func(t *testing.T) {
			checktest.Pass(t, run(t, test.receiver, nil))
			budgets := map[string]int{test.budget: 1}
			checktest.Breaks(t, run(t, test.receiver, budgets), test.rule)
			for _, limit := range []string{world.Faults, world.Total} {
				checktest.Pass(t, run(t, test.receiver, map[string]int{test.budget: 1, limit: 0}))
			}
		})
	}
}

// forgetful is right as long as its acknowledgements go out.
type forgetful struct{ trustingReceiver }

func (*forgetful) Steps() []world.Step[uint8] {
	return []world.Step[uint8]{{Name: "crashes", Kind: world.Crash, Do: func(*world.Out[uint8]) {}}}
}

func TestACrashComesBetweenACommitAndItsMessage(t *testing.T) {
	got := run(t, &forgetful{}, map[string]int{world.Crashes: 1})
	checktest.Breaks(t, got, nextItem)
	if !slices.ContainsFunc(got.Trace, func(s checker.Step) bool { return slices.Contains(s.Notes, "before it sends anything, crashes") }) {
		t.Errorf("no step is interrupted in %v", got.Trace)
	}
}

type deaf struct{ trustingReceiver }

func (*deaf) Receive(uint8, *world.Out[uint8]) {}

func TestProgressIsChecked(t *testing.T) {
	checktest.Breaks(t, run(t, &deaf{}, nil), "every item arrives")
	checktest.Breaks(t, run(t, &loggingReceiver{flaw: "never answers"}, nil), world.NobodyWaits)
}

func TestActionsThatTheCoresNeverTakeAreReported(t *testing.T) {
	spec := transferSpec
	spec.Actions = append(slices.Clone(spec.Actions), model.Do("Undo", func(*transfer, *model.Step) {}))
	w := transferWorld(&loggingReceiver{}, nil)
	w.Specs = []world.Spec{world.Against(spec, "t1")}
	if got := world.Explore(t.Context(), w, explore.Options{}); got.Verdict != checker.Unknown || !slices.Equal(got.Unreached, []string{"the action Undo"}) {
		t.Errorf("got %s, with %q unreached", got.Verdict, got.Unreached)
	}
	for only, want := range map[string]checker.Verdict{spec.Actions[0].Name: checker.OK, "Undo": checker.Unknown, "no such name": checker.Unknown} {
		w.Specs = []world.Spec{world.Against(spec, "t1").Reaching(only)}
		if got := world.Explore(t.Context(), w, explore.Options{}); got.Verdict != want {
			t.Errorf("reaching only %q gave %s, want %s", only, got.Verdict, want)
		}
	}
}

type withChannel struct {
	trustingReceiver
	done chan struct{}
}

// fickle answers in the order of a map.
type fickle struct{ trustingReceiver }

func (*fickle) Receive(_ uint8, out *world.Out[uint8]) {
	for item := range map[uint8]bool{0: true, 1: true, 2: true, 3: true, 4: true, 5: true} {
		out.Send("sender", item)
	}
}

func TestAPartyThatIsNotDeterministicIsNamed(t *testing.T) {
	for range 20 { // two orders may be the same by chance
		if got := run(t, &fickle{}, nil); got.Verdict == checker.Error && strings.Contains(got.Reason, "receiver is not deterministic") {
			return
		}
	}
	t.Error("it went unnoticed")
}

func TestACounterexampleCanBeFollowed(t *testing.T) {
	for _, receiver := range []world.Party[uint8]{&forgetful{}, &deaf{}} {
		w := transferWorld(receiver, map[string]int{world.Crashes: 1})
		found := world.Explore(t.Context(), w, explore.Options{})
		checktest.Breaks(t, world.Explore(t.Context(), w, explore.Options{Follow: found.Trace[1:]}), found.Rule)
	}
}

func TestCoverageIsOfTheSpecsActions(t *testing.T) {
	got := world.Explore(t.Context(), transferWorld(&loggingReceiver{}, nil), explore.Options{Coverage: true}).Coverage
	if len(got) != 1 || got[0].Action != "Apply" || got[0].Taken != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestMalformedWorldsAreErrors(t *testing.T) {
	for reason, receiver := range map[string]world.Party[uint8]{
		`no party "nobody"`:             &loggingReceiver{flaw: "sends to nobody"},
		"which the world does not list": &loggingReceiver{flaw: "records a stranger"},
		`no action "Nonsense"`:          &loggingReceiver{flaw: "records nonsense"},
		"chan struct {} cannot be":      &withChannel{done: make(chan struct{})},
	} {
		if got := run(t, receiver, nil); got.Verdict != checker.Error || !strings.Contains(got.Reason, reason) {
			t.Errorf("got %s (%s), want an error with %q", got.Verdict, got.Reason, reason)
		}
	}
}

func TestRun(t *testing.T) {
	var history bytes.Buffer
	schedule := world.Schedule{Steps: 100, FaultRate: 0.5}
	if err := world.Run(transferWorld(&loggingReceiver{}, nil), schedule, histories.NewRecorder(&history, histories.Header{})); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(history.String(), `"Apply"`); n != 2 {
		t.Errorf("the run applied %d items, want 2:\n%s", n, &history)
	}
	err := world.Run(transferWorld(&loggingReceiver{flaw: "never answers"}, nil), schedule, histories.NewRecorder(&history, histories.Header{}))
	if broken, ok := errors.AsType[*world.Broken](err); !ok || broken.Rule != world.NobodyWaits {
		t.Errorf("got %v, want %s", err, world.NobodyWaits)
	}
}
