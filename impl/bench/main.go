// Command bench times a handoff cluster beside etcd and Valkey, and at ten times its usual size.
// It runs on Linux, with every server a process of its own on loopback. docs/performance.md
// describes the workloads.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"go.etcd.io/etcd/server/v3/etcdmain"
)

// workload is one thing to measure. It reports its own results.
type workload struct {
	name string
	run  func(*bench, string) error
}

// sideBySide are the workloads that run by default.
var sideBySide = []workload{
	{"put-256", throughput(256, put)},
	{"put-64", throughput(64, put)},
	{"put-1", throughput(1, put)},
	{"get-256", throughput(256, get)},
	{"failover", outage(crash)},
	{"partition", outage(freeze)},
	{"move", moveBesideValkey},
	{"move-replicated", moveReplicated},
	{"recording", recording},
}

// wide are the workloads that run at a tenth of their size and then in full.
var wide = []workload{
	{"big-move", atTwoSizes(1024, "MiB", bigMove)},
	{"big-restart", atTwoSizes(1024, "MiB", bigRestart)},
	{"big-replace", atTwoSizes(1024, "MiB", bigReplace)},
	{"tasks", atTwoSizes(10_000, "tasks", tasks)},
	{"tables", atTwoSizes(10_000, "tables", tables)},
	{"nodes", atTwoSizes(1000, "nodes", nodes)},
	{"clients", atTwoSizes(100_000, "clients", clients)},
}

var all = slices.Concat(sideBySide, wide, []workload{{"soak", soak}})

// options are the command line's flags.
type options struct {
	json, alone, verbose      bool
	rounds, keys, connections int
	period                    time.Duration
	scale                     float64
	parent, profiles, program string
}

func main() {
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == serveEtcd:
		os.Args = slices.Delete(os.Args, 1, 2)
		etcdmain.Main(os.Args)
	case len(os.Args) > 3 && os.Args[1] == serveHandoff:
		err = serveMembers(os.Args[2], os.Args[3], os.Args[4:])
	default:
		err = run(parseFlags())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func parseFlags() (o options, names []string) {
	pflag.BoolVar(&o.json, "json", false, "print one JSON object for each result")
	pflag.BoolVar(&o.alone, "alone", false, "leave out etcd and Valkey")
	pflag.BoolVar(&o.verbose, "verbose", false, "write each step of a wide workload to standard error as it ends")
	pflag.IntVar(&o.rounds, "rounds", 3, "how often each side is measured; the median counts")
	pflag.DurationVar(&o.period, "period", 2*time.Second, "the length of one round of puts or gets")
	pflag.IntVar(&o.keys, "keys", 100_000, "the keys that puts and gets choose from")
	pflag.IntVar(&o.connections, "connections", 1, "the client objects that the callers share, on each side")
	pflag.Float64Var(&o.scale, "scale", 1, "multiplies the size of moves, of wide workloads and of the soak")
	pflag.StringVar(&o.parent, "dir", os.TempDir(), "keep the servers' data under this `folder`, which should be on a disk")
	pflag.StringVar(&o.profiles, "profile", "", "write CPU profiles of handoff's processes to this `folder`")
	pflag.StringVar(&o.program, "program", "", "the handoff `command` that wide workloads time (default: build it)")
	pflag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run -C impl/bench . [flags] [WORKLOAD...]\n\nBy default: %s\nWide: %s\nAlso: soak\n\n%s",
			namesOf(sideBySide), namesOf(wide), pflag.CommandLine.FlagUsages())
	}
	pflag.Parse()
	return o, pflag.Args()
}

func namesOf(workloads []workload) string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return strings.Join(names, " ")
}

func choose(names []string) (chosen []workload, err error) {
	if len(names) == 0 {
		return sideBySide, nil
	}
	for _, name := range names {
		at := slices.IndexFunc(all, func(w workload) bool { return w.name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no workload %q; the workloads are %s", name, namesOf(all))
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

// bench is one run.
type bench struct {
	options
	ctx    context.Context
	dir    string
	stores []store // those that several workloads share, handoff first
}

// timeLimit ends a run that hangs.
const timeLimit = time.Hour

func run(o options, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if min(o.rounds, o.keys, o.connections) < 1 || o.period <= 0 || o.scale <= 0 {
		return errors.New("--rounds, --period, --keys, --connections and --scale must be above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	b := &bench{options: o, ctx: ctx}
	if b.dir, err = os.MkdirTemp(o.parent, "handoff-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer b.closeStores()
	return profiled(o.profiles, "bench", func() error {
		for _, w := range chosen {
			if err := w.run(b, w.name); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
		return nil
	})
}

func (b *bench) scaled(size int) int { return max(int(float64(size)*b.scale), 1) }

// pause lets time pass, unless the run has ended.
func (b *bench) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
	}
}

// await polls until a condition holds, and gives up with its last error after two minutes.
func (b *bench) await(condition func() error) error {
	for began := time.Now(); ; b.pause(max(2*time.Millisecond, time.Since(began)/100)) {
		if err := condition(); err == nil || b.ctx.Err() != nil || time.Since(began) > 2*time.Minute {
			return err
		}
	}
}
