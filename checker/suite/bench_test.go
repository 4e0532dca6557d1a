package suite_test

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/suite"
	"github.com/handoff-protocols/handoff/histories"
)

// BenchmarkConformance replays files of protocol steps. Each repeats a run under new names, so that
// instances keep starting and going quiet: a seeded run of takeover, or the first three steps of one.
func BenchmarkConformance(b *testing.B) {
	seeded := seededSteps(b)
	first := slices.DeleteFunc(slices.Clone(seeded), func(step histories.Step) bool { return step.Instance != seeded[0].Instance })
	for _, run := range [][]histories.Step{seeded, first[:3]} {
		for _, events := range []int{1_000_000, 10_000_000} {
			b.Run(fmt.Sprintf("run=%d/steps=%d", len(run), events), func(b *testing.B) { benchmarkReplay(b, run, events) })
		}
	}
}

func benchmarkReplay(b *testing.B, run []histories.Step, events int) {
	file := repeatSteps(b, run, events)
	for b.Loop() {
		checktest.Pass(b, replay.File(b.Context(), file, replay.Options{Specs: suite.Specs()}).Result)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
	b.ReportMetric(float64(events*b.N)/b.Elapsed().Seconds(), "events/s")
}

func seededSteps(b *testing.B) (steps []histories.Step) {
	var history bytes.Buffer
	p, err := protocol.Find("takeover", suite.Documented())
	if err == nil {
		err = p.Record(&history, 1, 5000)
	}
	_, readErr := histories.ReadStream(b.Context(), "run", &history, histories.ReadOptions{Step: func(_ histories.Position, step histories.Step) {
		step.Args = slices.Clone(step.Args)
		steps = append(steps, step)
	}})
	if err := cmp.Or(err, readErr); err != nil {
		b.Fatal(err)
	}
	return steps
}

func repeatSteps(b *testing.B, run []histories.Step, events int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "steps.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	buffered := bufio.NewWriter(file)
	recorder := histories.NewRecorder(buffered, histories.Header{Recorder: "benchmark"})
	node := recorder.Node("n1", 1)
	for i := range events {
		step := run[i%len(run)]
		step.Instance = fmt.Sprint(step.Instance, "-", i/len(run))
		_ = node.Record(step) // Close has the error
	}
	if err := cmp.Or(recorder.Close(), buffered.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}
