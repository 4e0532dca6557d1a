package torture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/impl/api"
)

// nemesis makes the faults. It deals their kinds from a shuffled deck, so a short run has them all.
type nemesis struct {
	*run
	random *rand.Rand
	deck   []kind
	active []*fault // by their ends
	log    io.Writer
	story  []checker.Step
}

type kind struct {
	name      string
	onProcess bool
	begin     func(*nemesis, *fault) error
}

var kinds = []kind{
	{"kill", true, (*nemesis).kill},
	{"restart", true, (*nemesis).restart},
	{"pause", true, (*nemesis).pause},
	{"partition", false, (*nemesis).partition},
	{"one_way_partition", false, (*nemesis).partitionOneWay},
	{"delay", false, (*nemesis).delay},
	{"reset", false, (*nemesis).reset},
}

type fault struct {
	kind
	victims []string
	detail  string
	until   time.Time
	undo    func() error
}

const (
	maxActive  = 3
	longestGap = 2500 * time.Millisecond
)

func newNemesis(r *run) *nemesis {
	return &nemesis{run: r, random: rand.New(rand.NewPCG(uint64(r.Seed), 1))}
}

// strikeUntil makes faults until the context ends, and then undoes them all.
func (n *nemesis) strikeUntil(ctx context.Context) error {
	log, err := n.cluster.openLog("faults")
	if err != nil {
		return err
	}
	defer log.Close()
	n.log = log
	for next := time.Now().Add(n.upTo(time.Second)); err == nil && ctx.Err() == nil; {
		if len(n.active) == maxActive || len(n.active) > 0 && n.active[0].until.Before(next) {
			sleep(ctx, time.Until(n.active[0].until))
			err = n.undoFirst()
		} else if sleep(ctx, time.Until(next)); ctx.Err() == nil {
			err = n.strike(ctx)
			next = time.Now().Add(n.upTo(longestGap))
		}
	}
	for len(n.active) > 0 {
		err = errors.Join(err, n.undoFirst())
	}
	return err
}

// strike has some moves begun first, since a move takes only moments and would seldom be hit.
func (n *nemesis) strike(ctx context.Context) error {
	if len(n.deck) == 0 {
		n.deck = slices.Clone(kinds)
		n.random.Shuffle(len(n.deck), func(i, j int) { n.deck[i], n.deck[j] = n.deck[j], n.deck[i] })
	}
	f := &fault{kind: n.deck[0], until: time.Now().Add(n.length()), undo: func() error { return nil }}
	if f.victims = n.victims(f.kind); len(f.victims) == 0 {
		return nil
	}
	n.users.nudge()
	sleep(ctx, n.upTo(40*time.Millisecond))
	err := f.begin(n, f)
	n.note(f, "begins")
	n.counts.add("faults", 1)
	n.counts.add("faults."+f.name, 1)
	n.deck, n.active = n.deck[1:], append(n.active, f)
	slices.SortFunc(n.active, func(a, b *fault) int { return a.until.Compare(b.until) })
	return err
}

func (n *nemesis) undoFirst() error {
	f := n.active[0]
	n.active = n.active[1:]
	n.note(f, "ends")
	return f.undo()
}

// note writes a line that sorts among those of the members' logs.
func (n *nemesis) note(f *fault, event string) {
	what := strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", strings.ReplaceAll(f.name, "_", " "), event, strings.Join(f.victims, ", "), f.detail))
	fmt.Fprintf(n.log, "time=%s %s\n", time.Now().Format("2006-01-02T15:04:05.000Z07:00"), what)
	n.story = append(n.story, checker.Step{Action: what, At: fmt.Sprint(n.cluster.logPath("faults"), ":", len(n.story)+1)})
}

// latest returns the last faults, as the trace of a violation that no history shows.
func (n *nemesis) latest() []checker.Step {
	const shown = 12
	steps := append([]checker.Step{{Action: "the cluster starts"}}, n.story...)
	return steps[max(0, len(steps)-shown):]
}

func (n *nemesis) upTo(limit time.Duration) time.Duration {
	return time.Duration(n.random.Int64N(int64(limit)))
}

// length falls on either side of each of the cluster's time-outs.
func (n *nemesis) length() time.Duration {
	switch draw := n.random.IntN(100); {
	case draw < 35: // within a leader's lease
		return n.upTo(time.Second)
	case draw < 85: // past an election
		return 1200*time.Millisecond + n.upTo(2*time.Second)
	case draw < 96: // past the cutting of silent connections
		return 5*time.Second + n.upTo(2*time.Second)
	default: // past a node's being marked unreachable
		return 10*time.Second + n.upTo(3*time.Second)
	}
}

// victims are most often a leader. A process suffers one fault at a time.
func (n *nemesis) victims(k kind) (names []string) {
	group := n.group()
	switch draw := n.random.IntN(20); {
	case draw < 10:
		names = group[:1]
	case draw < 13:
		names = group[len(group)-1:]
	case draw < 16:
		names = group[:len(group)/2+1]
	case draw < 17:
		names = group
	case draw < 19 && !k.onProcess:
		names = []string{clientNames[n.random.IntN(len(clientNames))]}
	case draw < 19:
		names = slices.Compact([]string{group[0], n.group()[0]})
	case k.onProcess:
		names = n.cluster.running()
	default:
		names = slices.Concat(group[:1], clientNames[:1]) // a leader, with a client that still believes it
	}
	running := n.cluster.running()
	return slices.DeleteFunc(names, func(name string) bool {
		suffers := func(f *fault) bool { return f.onProcess && slices.Contains(f.victims, name) }
		return k.onProcess && (!slices.Contains(running, name) || slices.ContainsFunc(n.active, suffers))
	})
}

// group returns the members of one group, with the one that was last seen to lead first.
func (n *nemesis) group() (names []string) {
	members := n.users.latestStatus().Members
	chosen := members[n.random.IntN(len(members))].Group
	for _, m := range slices.DeleteFunc(slices.Clone(members), func(m api.MemberStatus) bool { return m.Group != chosen }) {
		if names = append(names, m.Name); m.Leader {
			slices.Reverse(names)
		}
	}
	return names
}

func (n *nemesis) kill(f *fault) error    { return n.takeDown(f, syscall.SIGKILL) }
func (n *nemesis) restart(f *fault) error { return n.takeDown(f, syscall.SIGTERM) }

func (n *nemesis) takeDown(f *fault, signal syscall.Signal) error {
	f.undo = func() (err error) {
		for _, name := range f.victims {
			err = errors.Join(err, n.cluster.start(name))
		}
		return err
	}
	return n.cluster.end(signal, f.victims)
}

func (n *nemesis) pause(f *fault) error {
	n.cluster.signal(pauseSignal, f.victims)
	f.undo = func() error {
		n.cluster.signal(resumeSignal, f.victims)
		return nil
	}
	return nil
}

// divide returns whether one party is a victim and another is cut off from it. At times the clients
// reach both sides, and at times the victims are cut off from just one other member.
func (n *nemesis) divide(f *fault) func(victim, other string) bool {
	spared := func(string) bool { return false }
	switch draw, peer := n.random.IntN(4), n.group()[0]; {
	case slices.Contains(clientNames, f.victims[len(f.victims)-1]) || draw < 2 || slices.Contains(f.victims, peer) && draw == 3:
		f.detail = "and all others"
	case draw == 2:
		f.detail, spared = "and the other members", func(other string) bool { return other == operatorName || slices.Contains(clientNames, other) }
	default:
		f.detail, spared = "and "+peer, func(other string) bool { return other != peer }
	}
	return func(victim, other string) bool {
		return slices.Contains(f.victims, victim) && !slices.Contains(f.victims, other) && !spared(other)
	}
}

func (n *nemesis) crossing(f *fault) func(flow) bool {
	apart := n.divide(f)
	return func(f flow) bool { return apart(f.dialer, f.target) || apart(f.target, f.dialer) }
}

func (n *nemesis) partition(f *fault) error { return n.obstruct(f, n.crossing(f), 0) }

// partitionOneWay holds the bytes in one direction, as a broken route does, or the connections that
// one side dials, as a firewall does. A member sends only on those that it has dialed.
func (n *nemesis) partitionOneWay(f *fault) error {
	apart, firewall, inward := n.divide(f), n.random.IntN(2) == 0, n.random.IntN(2) == 0
	f.detail += fmt.Sprintf(" (firewall %t, inward %t)", firewall, inward)
	return n.obstruct(f, func(f flow) bool {
		from, to := f.ends()
		if firewall {
			from, to = f.dialer, f.target
		}
		return inward && apart(to, from) || !inward && apart(from, to)
	}, 0)
}

func (n *nemesis) delay(f *fault) error {
	crossing, delay := n.crossing(f), 10*time.Millisecond+n.upTo(300*time.Millisecond)
	f.detail += fmt.Sprint(" by ", delay.Round(time.Millisecond))
	return n.obstruct(f, crossing, delay)
}

// reset holds the replies for a moment first, so that requests have arrived and are in doubt.
func (n *nemesis) reset(f *fault) error {
	crossing := n.crossing(f)
	defer n.network.obstruct(func(f flow) bool { return f.back && crossing(f) }, 0)()
	sleep(n.ctx, n.upTo(300*time.Millisecond))
	n.network.reset(crossing)
	f.until = time.Now()
	return nil
}

func (n *nemesis) obstruct(f *fault, affects func(flow) bool, delay time.Duration) error {
	lift := n.network.obstruct(affects, delay)
	f.undo = func() error {
		lift()
		return nil
	}
	return nil
}
