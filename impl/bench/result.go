package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

// result is one line of the output. Each figure is a median over the rounds.
type result struct {
	Workload string  `json:"workload"`
	Unit     string  `json:"unit"`
	Handoff  float64 `json:"handoff"`
	Etcd     float64 `json:"etcd,omitempty"`
	Valkey   float64 `json:"valkey,omitempty"`
	// Ratio is above 1 if handoff is better.
	Ratio float64 `json:"ratio,omitempty"`

	// These are by the name of the side.
	Rounds  map[string][]float64   `json:"rounds,omitempty"`
	Latency map[string]percentiles `json:"latency_ms,omitempty"`
	CPU     map[string]float64     `json:"server_cpu_us,omitempty"` // of all servers, for one call
	Doubts  map[string]int         `json:"ambiguous_errors,omitempty"`

	// A wide workload gives its size, and its figure at a tenth of that.
	Size  string  `json:"size,omitempty"`
	Tenth float64 `json:"tenth,omitempty"`
}

// The units.
const (
	perSecond    = "/s"
	milliseconds = "ms"
	mebibytes    = "MiB"
)

// percentiles are over the calls of all rounds.
type percentiles struct {
	P50  float64 `json:"p50"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

// tally collects the rounds of one result.
type tally struct {
	result
	latencies map[string][]time.Duration
	cpu       map[string]float64
	calls     map[string]int
}

func newTally(workload, unit string) *tally {
	return &tally{result{Workload: workload, Unit: unit, Rounds: map[string][]float64{}}, map[string][]time.Duration{}, map[string]float64{}, map[string]int{}}
}

func (t *tally) add(s side, figure float64, calls []span) {
	latencies := t.latencies[s.name()]
	for _, call := range calls {
		latencies = append(latencies, call.end-call.start)
	}
	t.Rounds[s.name()], t.latencies[s.name()] = append(t.Rounds[s.name()], rounded(figure)), latencies
}

func (t *tally) sum() result {
	r := t.result
	r.Handoff, r.Etcd, r.Valkey = median(r.Rounds["handoff"]), median(r.Rounds["etcd"]), median(r.Rounds["valkey"])
	if peer := cmp.Or(r.Etcd, r.Valkey); peer > 0 && r.Unit == perSecond {
		r.Ratio = rounded(r.Handoff / peer)
	} else if peer > 0 {
		r.Ratio = rounded(peer / r.Handoff)
	}
	r.Latency, r.CPU = map[string]percentiles{}, map[string]float64{}
	for name, seconds := range t.cpu {
		r.CPU[name] = rounded(seconds * 1e6 / float64(t.calls[name]))
	}
	for name, all := range t.latencies {
		if slices.Sort(all); len(all) > 0 {
			at := func(share float64) float64 { return inMilliseconds(all[int(share*float64(len(all)-1))]) }
			r.Latency[name] = percentiles{at(0.5), at(0.99), at(0.999), at(1)}
		}
	}
	return r
}

func median(figures []float64) float64 {
	if len(figures) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(figures))
	return rounded((sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2)
}

// rounded keeps three digits, which is more than repeats agree on.
func rounded(figure float64) float64 {
	figure, _ = strconv.ParseFloat(strconv.FormatFloat(figure, 'g', 3, 64), 64)
	return figure
}

func inMilliseconds(d time.Duration) float64 { return rounded(d.Seconds() * 1000) }
func inMebibytes(bytes int) float64          { return rounded(float64(bytes) / (1 << 20)) }

func (b *bench) report(r result) error {
	if b.json {
		return json.NewEncoder(os.Stdout).Encode(r)
	}
	line := fmt.Sprintf("%-24s %8g %-3s", r.Workload, r.Handoff, r.Unit)
	if r.Size != "" {
		line += fmt.Sprintf("  at %s, and %g at a tenth", r.Size, r.Tenth)
	}
	if r.Ratio > 0 {
		line += fmt.Sprintf("  against %6g  ratio %-5g", cmp.Or(r.Etcd, r.Valkey), r.Ratio)
	}
	for _, name := range []string{"handoff", "etcd", "valkey"} {
		if p, timed := r.Latency[name]; timed {
			line += fmt.Sprintf("  %s p50 %g p99 %g ms", name, p.P50, p.P99)
		}
		if cpu, measured := r.CPU[name]; measured {
			line += fmt.Sprintf(" cpu %g µs", cpu)
		}
	}
	_, err := fmt.Println(line)
	return err
}

// alternate measures each side in turn, round after round.
func alternate[S side](b *bench, sides []S, measure func(S) error) error {
	for range b.rounds {
		for _, s := range sides {
			if err := measure(s); err != nil {
				return fmt.Errorf("%s: %w", s.name(), err)
			}
			b.settle(s.servers())
		}
	}
	return nil
}
