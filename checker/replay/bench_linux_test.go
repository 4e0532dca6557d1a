package replay_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/handoff-protocols/handoff/checker/internal/workload"
)

// These benchmarks time the whole command on an EDN file. Each iteration takes a new seed, and
// they go round three spreads of latency.

var spreads = []float64{0.3, 0.8, 1.5}

func BenchmarkScale(b *testing.B) {
	handoff := build(b)
	for _, c := range []struct {
		name  string
		shape workload.Shape
	}{
		{"1M-50-unique", workload.Shape{Operations: 1_000_000, Clients: 50, InDoubt: 0.01}},
		{"1M-5-cas", workload.Shape{Operations: 1_000_000, Clients: 5, Values: 5, CompareAndSet: true}},
		{"100k-10-cas-doubt", workload.Shape{Operations: 100_000, Clients: 10, Values: 5, CompareAndSet: true, InDoubt: 0.001}},
	} {
		for _, flaw := range []workload.Flaw{workload.Valid, workload.Stale, workload.Inversion} {
			b.Run(fmt.Sprintf("%s/%s", c.name, map[bool]workload.Flaw{true: "valid", false: flaw}[flaw == workload.Valid]), func(b *testing.B) {
				var worst usage
				for seed := 0; b.Loop(); seed++ {
					c.shape.Flaw, c.shape.Seed, c.shape.Spread = flaw, uint64(seed), spreads[seed%len(spreads)]
					used := handoff.replay(b, c.shape)
					worst = usage{max(worst.time, used.time), max(worst.bytes, used.bytes)}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(worst.time.Seconds(), "worst-s")
				b.ReportMetric(float64(worst.bytes)/1e6, "peak-MB")
			})
		}
	}
}

func BenchmarkAgainstPorcupine(b *testing.B) {
	handoff := build(b)
	for name, shape := range map[string]workload.Shape{
		"unique": {Operations: 100_000, Clients: 5},
		"cas":    {Operations: 100_000, Clients: 5, Values: 5, CompareAndSet: true},
	} {
		b.Run(name, func(b *testing.B) {
			var ours, plain time.Duration
			for seed := 0; b.Loop(); seed++ {
				shape.Seed, shape.Spread = uint64(seed), spreads[seed%len(spreads)]
				ours += handoff.replay(b, shape).time
				plain += plainPorcupine(b, shape.Generate())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.Seconds()/float64(b.N), "handoff-s")
			b.ReportMetric(plain.Seconds()/float64(b.N), "porcupine-s")
			b.ReportMetric(float64(plain)/float64(ours), "times-faster")
		})
	}
}

// plainPorcupine times the check alone, on operations that are already in memory.
func plainPorcupine(b *testing.B, ops []workload.Operation) time.Duration {
	var history []porcupine.Operation
	for i, op := range ops {
		if op.Type == "ok" {
			history = append(history, porcupine.Operation{Input: &ops[i], Call: op.Call, Return: op.Return})
		}
	}
	model := porcupine.Model{
		Init: func() any { return 0 },
		Step: func(state, input, _ any) (bool, any) {
			op := input.(*workload.Operation)
			if op.F == "read" {
				return state == op.Value, state
			}
			return op.F == "write" || state == op.From, op.Value
		},
		Hash: func(state any) uint64 { return uint64(state.(int)) },
	}
	start := time.Now()
	if !porcupine.CheckOperations(model, history) {
		b.Fatal("Porcupine rejects a valid history")
	}
	return time.Since(start)
}

type command string

func build(b *testing.B) command {
	path := filepath.Join(b.TempDir(), "handoff")
	if output, err := exec.Command("go", "build", "-o", path, "../../cmd/handoff").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return command(path)
}

type usage struct {
	time  time.Duration
	bytes uint64
}

func (c command) replay(b *testing.B, shape workload.Shape) usage {
	path := string(c) + ".edn"
	if err := save(path, shape); err != nil {
		b.Fatal(err)
	}
	// A child's peak memory starts from its parent's, so bring that down first.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		b.Logf("peak memory may include the benchmark's own: %v", err)
	}
	run, start := exec.Command(string(c), "replay", path), time.Now()
	output, err := run.CombinedOutput()
	elapsed := time.Since(start)
	if want := map[bool]int{true: 0, false: 1}[shape.Flaw == workload.Valid]; run.ProcessState.ExitCode() != want {
		b.Fatalf("%+v: %v\n%s", shape, err, output)
	}
	return usage{elapsed, uint64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10}
}

func save(path string, shape workload.Shape) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return workload.WriteEDN(file, shape.Generate())
}
