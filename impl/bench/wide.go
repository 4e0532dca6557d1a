package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/folder"
)

// trial is one run of a wide workload: steps on one cluster, of which the first to fail skips the rest.
type trial struct {
	*cluster
	figures []result
	err     error
}

// atTwoSizes reports each figure beside that for a tenth of the size, which shows how it grows.
func atTwoSizes(size int, of string, steps func(t *trial, size int)) func(*bench, string) error {
	return func(b *bench, name string) error {
		b.closeStores()
		if err := b.buildProgram(); err != nil {
			return err
		}
		size := b.scaled(size)
		var figures [2][]result
		for i, size := range []int{max(size/10, 1), size} {
			t := &trial{cluster: &cluster{bench: b}}
			if steps(t, size); t.err != nil {
				return t.err
			}
			t.close()
			figures[i] = t.figures
		}
		for i, r := range figures[1] {
			r.Workload, r.Size, r.Tenth = name+"/"+r.Workload, fmt.Sprint(size, " ", of), figures[0][i].Handoff
			if err := b.report(r); err != nil {
				return err
			}
		}
		return nil
	}
}

func (b *bench) buildProgram() error {
	if b.program != "" {
		return nil
	}
	b.program = filepath.Join(b.dir, "handoff")
	if output, err := exec.CommandContext(b.ctx, "go", "build", "-C", "../..", "-o", b.program, "./cmd/handoff").CombinedOutput(); err != nil {
		return fmt.Errorf("building handoff, for want of --program: %w: %s", err, output)
	}
	return nil
}

func (t *trial) open(shape folder.Shape) {
	t.do(func() (err error) {
		t.cluster, err = t.startCluster(shape)
		return err
	})
}

func (t *trial) do(step func() error) {
	if t.err == nil {
		t.err = step()
	}
}

func (t *trial) note(name string, figure float64, unit string) {
	if t.verbose {
		fmt.Fprintln(os.Stderr, name, figure, unit)
	}
	t.figures = append(t.figures, result{Workload: name, Handoff: figure, Unit: unit})
}

func (t *trial) time(name string, step func() error) {
	t.do(func() error {
		began := time.Now()
		if err := step(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		t.note(name, inMilliseconds(time.Since(began)), milliseconds)
		return nil
	})
}

// command times "handoff cluster" with some arguments.
func (t *trial) command(name string, words ...string) {
	t.time("cli-"+name, func() error {
		cmd := exec.CommandContext(t.ctx, t.program, append([]string{"cluster", "--dir", t.folder.Path}, words...)...)
		var complaint strings.Builder
		if cmd.Stderr = &complaint; cmd.Run() != nil {
			return fmt.Errorf("%v: %s", cmd.ProcessState, &complaint)
		}
		return nil
	})
}

// noteMemory notes the resident memory of the largest among some members.
func (t *trial) noteMemory(name string, members ...string) {
	t.do(func() error {
		most := 0
		for _, member := range members {
			bytes, _ := t.members[member].usage()
			most = max(most, bytes)
		}
		t.note(name, inMebibytes(most), mebibytes)
		return nil
	})
}

// enlist adds a member to the cluster's folder.
func (t *trial) enlist(name, group string, founder bool) (api.Member, error) {
	addresses, err := folder.FreeAddresses(1)
	if err != nil {
		return api.Member{}, err
	}
	m := api.Member{Name: name, Group: group, Address: addresses[0]}
	return m, t.folder.Edit(func(c *folder.Config) { c.Add(founder, m) })
}
