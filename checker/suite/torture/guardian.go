package torture

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// GuardianCommand is the subcommand of Options.Program that must call [Guardian].
const GuardianCommand = "torture-guardian"

// A guardian is a process that cleans up after a run, even one that ends by kill -9.
//
// It is tied to the others by pipes, which the system closes however a process ends. Its standard
// input comes from the run, as does each member's. Each member's standard output goes to it.
type guardian struct {
	cmd     *exec.Cmd
	scratch string
	orders  io.WriteCloser
	members *os.File // for their standard output
}

// membersGrace is how long members have to end by themselves once the run is gone.
const membersGrace = 5 * time.Second

// Guardian makes a scratch folder and prints its name. When standard input ends, it ends the members,
// which are in its process group, and removes the folder unless there was any input.
func Guardian() error {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	members := os.NewFile(3, "the members' output")
	if info, err := members.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return errors.New("only torture starts its guardian")
	}
	scratch, err := os.MkdirTemp("", "handoff-torture-")
	if err != nil {
		fmt.Print(err)
		return err
	}
	fmt.Println(scratch)
	keep, _ := io.Copy(io.Discard, os.Stdin)
	err = signalOwnGroup(resumeSignal) // so that the paused see their input end
	ended := endsWithin(members, membersGrace)
	if keep == 0 {
		err = errors.Join(err, os.RemoveAll(scratch))
	}
	if !ended {
		return signalOwnGroup(syscall.SIGKILL)
	}
	return err
}

func endsWithin(pipe io.Reader, limit time.Duration) bool {
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, pipe)
		close(ended)
	}()
	select {
	case <-ended:
		return true
	case <-time.After(limit):
		return false
	}
}

func command(program []string, args ...string) *exec.Cmd {
	return exec.Command(program[0], slices.Concat(program[1:], args)...)
}

func startGuardian(program []string) (*guardian, error) {
	fromMembers, members, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer fromMembers.Close()
	g := &guardian{cmd: command(program, GuardianCommand), members: members}
	g.cmd.ExtraFiles, g.cmd.SysProcAttr = []*os.File{fromMembers}, inGroup(0)
	output, outputErr := g.cmd.StdoutPipe()
	if g.orders, err = g.cmd.StdinPipe(); err == nil && outputErr == nil {
		err = g.cmd.Start()
	}
	if err := errors.Join(err, outputErr); err != nil {
		return nil, errors.Join(err, members.Close())
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return nil, errors.Join(errors.New(line), g.dismiss(false))
	}
	g.scratch = strings.TrimSuffix(line, "\n")
	return g, nil
}

// adopt ties a member to the run and to the guardian, before it starts.
func (g *guardian) adopt(member *exec.Cmd) error {
	member.Stdout, member.SysProcAttr = g.members, inGroup(g.cmd.Process.Pid)
	_, err := member.StdinPipe() // it stays open until the member has ended, or this process has
	return err
}

func (g *guardian) dismiss(keepScratch bool) (err error) {
	if keepScratch {
		_, err = io.WriteString(g.orders, "keep")
	}
	return errors.Join(err, g.members.Close(), g.orders.Close(), g.cmd.Wait())
}
