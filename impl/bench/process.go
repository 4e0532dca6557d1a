package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// The first arguments that make this program a server.
const (
	serveEtcd    = "serve-etcd"
	serveHandoff = "serve-handoff"
)

const thisProgram = "/proc/self/exe"

// process is a server that can be started again after it is killed. It dies with this program.
type process struct {
	words []string
	cmd   *exec.Cmd
}

func startProcess(words ...string) (*process, error) {
	p := &process{words: words}
	return p, p.start()
}

func (p *process) start() error {
	p.cmd = exec.Command(p.words[0], p.words[1:]...)
	p.cmd.Stderr, p.cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return p.cmd.Start()
}

func (p *process) signal(signal syscall.Signal) error { return p.cmd.Process.Signal(signal) }

// end sends a signal and waits for the process to go, which it is made to do after a while.
func (p *process) end(signal syscall.Signal) {
	if p != nil && p.cmd.Process != nil && p.signal(signal) == nil {
		defer time.AfterFunc(10*time.Second, func() { _ = p.signal(syscall.SIGKILL) }).Stop()
		_ = p.cmd.Wait() // its status is that of the signal
	}
}

func (p *process) kill() { p.end(syscall.SIGKILL) }

// usage returns the memory that the process holds, and the processor time that it has had.
func (p *process) usage() (bytes int, seconds float64) {
	proc, _ := procfs.NewProc(p.cmd.Process.Pid)
	stat, _ := proc.Stat() // both are zero once it is gone
	return stat.ResidentMemory(), stat.CPUTime()
}

func processorTime(servers []*process) (sum float64) {
	for _, p := range servers {
		_, seconds := p.usage()
		sum += seconds
	}
	return sum
}

// settle waits for servers to finish their background work, so that it does not slow the other side.
func (b *bench) settle(servers []*process) {
	const look, idleShare, patience = 200 * time.Millisecond, 0.15, 50
	for range patience {
		before := processorTime(servers)
		if b.pause(look); processorTime(servers)-before <= idleShare*look.Seconds() {
			return
		}
	}
}

func diskUsage(path string) (bytes int) {
	_ = filepath.WalkDir(path, func(name string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(name); err == nil { // a running server deletes files
			bytes += int(info.Size())
		}
		return nil
	})
	return bytes
}

// profiled runs work, under the CPU profiler if a folder is given.
func profiled(folder, name string, work func() error) error {
	if folder == "" {
		return work()
	}
	file, err := os.Create(filepath.Join(folder, fmt.Sprintf("%s.%d.pprof", name, os.Getpid())))
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
