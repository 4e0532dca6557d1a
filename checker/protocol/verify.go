package protocol

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
)

// Claim is the result for one claim about one protocol.
type Claim struct {
	checker.Result
	Protocol string `json:"protocol"`
	// Claim is "spec", "conformance", "linearizability" or that of a [Campaign].
	Claim string `json:"claim"`
}

// Campaign is a further claim for the verify command, which may span several protocols.
type Campaign struct {
	// Claim is one word for the table, and Meaning a line that explains it.
	Claim, Meaning string
	// Run checks the claim for the protocols that the user chose. It gives each result its subject.
	Run func(ctx context.Context, chosen []Protocol, options explore.Options) []Claim
}

// The seeded runs behind the second and third claims.
const (
	verifyRuns = 10
	runSteps   = 5000
)

// Verify checks the three claims for a protocol: the spec keeps its rules, the cores do only what it
// allows, and what clients see is linearizable. A protocol without cores has only the first, and one
// whose cores have no Run only the first two.
func (p Protocol) Verify(ctx context.Context, options explore.Options) []Claim {
	spec := p.Check(ctx, Variant{}, options)
	if p.Cores == nil {
		return []Claim{p.claim("spec", spec)}
	}
	cores := p.Explore(ctx, nil, options)
	if p.Cores.Run == nil {
		return []Claim{p.claim("spec", spec), p.claim("conformance", cores)}
	}
	steps, operations := p.Runs(ctx, verifyRuns, options.Limits)
	if checker.Worst(cores, steps) != cores.Verdict {
		cores = steps
	} else {
		cores.Events, cores.Runs, cores.Seconds = steps.Events, steps.Runs, cores.Seconds+steps.Seconds
	}
	return []Claim{p.claim("spec", spec), p.claim("conformance", cores), p.claim("linearizability", operations)}
}

func (p Protocol) claim(name string, result checker.Result) Claim {
	result.Subject = p.Name + "/" + name
	return Claim{result, p.Name, name}
}

// Runs records seeded runs of clients against the cores and replays them. It returns the verdicts on
// their protocol steps and on their client operations, each summed up to the first that is not ok.
// The history of a run that does not pass is left in a temporary file.
func (p Protocol) Runs(ctx context.Context, runs int, limits checker.Limits) (steps, operations checker.Result) {
	steps, operations = checker.Result{Subject: p.Name}, checker.Result{Subject: p.Name}
	for seed := range uint64(runs) {
		runSteps, runOperations := p.judgeRun(ctx, seed, limits)
		if stepsGoOn, operationsGoOn := sum(&steps, runSteps), sum(&operations, runOperations); !stepsGoOn && !operationsGoOn {
			break
		}
	}
	return steps, operations
}

// sum adds the next result to a total, and reports whether all have passed so far.
func sum(total *checker.Result, next checker.Result) bool {
	if total.Runs > 0 && total.Verdict != checker.OK {
		return false
	}
	next.Subject, next.Runs, next.Seconds, next.Keys = total.Subject, total.Runs+1, total.Seconds+next.Seconds, 0
	next.Events, next.Operations = total.Events+next.Events, total.Operations+next.Operations
	*total = next
	return total.Verdict == checker.OK
}

func (p Protocol) judgeRun(ctx context.Context, seed uint64, limits checker.Limits) (steps, operations checker.Result) {
	start := time.Now()
	file, err := p.record(seed)
	broken, isBroken := errors.AsType[*world.Broken](err)
	if err != nil && !isBroken {
		failure := checker.Result{Verdict: checker.Error, Reason: fmt.Sprintf("recording seed %d: %v", seed, err)}
		return failure, failure
	}
	options := ReplayOptions(p)
	options.Limits = limits
	judged := replay.File(ctx, file, options)
	steps, operations = judged.Conformance, judged.Linearizability
	steps.Seconds = time.Since(start).Seconds() - operations.Seconds
	if isBroken && steps.Verdict != checker.Violation {
		steps.Verdict, steps.Rule, steps.Reason = checker.Violation, broken.Rule, broken.Reason
		steps.Trace = []checker.Step{{Action: fmt.Sprintf("the run of seed %d", seed), At: file}}
	}
	if checker.Worst(steps, operations) == checker.OK || ctx.Err() != nil {
		os.Remove(file)
	}
	for _, result := range []*checker.Result{&steps, &operations} {
		if result.Verdict == checker.Violation {
			result.Replay = report.Command(p.Program, "replay", file)
		}
	}
	return steps, operations
}

// record writes the history of one seeded run to a temporary file.
func (p Protocol) record(seed uint64) (string, error) {
	file, err := os.CreateTemp("", fmt.Sprintf("%s-seed-%d-*.jsonl", p.Name, seed))
	if err != nil {
		return "", err
	}
	buffered := bufio.NewWriter(file)
	err = p.Record(buffered, seed, runSteps)
	return file.Name(), cmp.Or(buffered.Flush(), file.Close(), err)
}

// Record writes the history of one seeded run of clients against the cores. The same seed and
// length give the same bytes.
func (p Protocol) Record(out io.Writer, seed uint64, steps int) error {
	var now int64
	clock := histories.Clock{ID: "simulated", Now: func() int64 { now++; return now }}
	header := histories.Header{
		Recorder: p.Program, Model: p.Cores.Model,
		Parameters: map[string]string{"protocol": p.Name, "seed": strconv.FormatUint(seed, 10), "steps": strconv.Itoa(steps)},
	}
	recorder := histories.NewRecorder(out, header, histories.WithClock(clock))
	faultRates := []float64{0.03, 0.01, 0.1, 0}
	err := p.Cores.Run(world.Schedule{Seed: seed, Steps: steps, FaultRate: faultRates[seed%uint64(len(faultRates))]}, recorder)
	return cmp.Or(recorder.Close(), err)
}
